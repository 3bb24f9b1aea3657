// The segments (bridges), the Linux hosts on them, and faults between the operator and a gateway.
import { bare } from '../layout.js';
import { exec, inNetwork, ip, ipOn, nftOn, pick, sysctlOn } from './exec.js';

const SEGMENTS = ['lan', 'wan', 'routed', 'sync'];

/** A new namespace copies some settings from the machine, so each is set here. */
export const QUIET_STACK = Object.fromEntries(
  ['all', 'default'].flatMap((scope) => [
    ...['rp_filter', 'send_redirects', 'accept_redirects'].map((key) => [`net.ipv4.conf.${scope}.${key}`, 0]),
    ...['accept_dad', 'accept_ra', 'accept_redirects'].map((key) => [`net.ipv6.conf.${scope}.${key}`, 0]),
  ]),
);

export async function buildNetwork(hosts) {
  await ip([
    ...SEGMENTS.map((segment) => `link add ${segment} up type bridge mcast_snooping 0`),
    ...Object.entries(hosts).flatMap(([name, { links }], n) => [
      `netns add ${name}`,
      ...Object.keys(links).map(
        (segment, unit) =>
          `link add h${n}-${segment} up master ${segment} type veth peer eth${unit} netns ${name}`,
      ),
    ]),
  ]);
  await Promise.all(Object.entries(hosts).map(([name, host]) => configure(name, host)));
}

async function configure(name, { links, routes, mac, forwards = false }) {
  await sysctlOn(name, {
    ...QUIET_STACK,
    'net.ipv4.conf.eth0.send_redirects': 0,
    'net.ipv4.conf.eth0.accept_redirects': 0,
    'net.ipv6.conf.eth0.accept_redirects': 0,
    'net.ipv6.conf.eth0.accept_dad': 0,
    'net.ipv4.ip_forward': Number(forwards),
    'net.ipv6.conf.all.forwarding': Number(forwards),
    'net.ipv4.tcp_max_tw_buckets': 0, // A translated port may come round again at once.
  });
  await ipOn(name, [
    'link set lo up',
    ...(mac ? [`link set eth0 address ${mac}`] : []),
    ...Object.values(links).flatMap((addresses, unit) => [
      `link set eth${unit} up`,
      ...addresses.map(
        (address) => `address add ${address} dev eth${unit} ${address.includes(':') ? 'nodad' : ''}`,
      ),
    ]),
    ...routes.map(([network, router]) => `route add ${network} via ${router}`),
  ]);
}

const VERDICTS = { silent: 'drop', reset: 'meta l4proto tcp reject with tcp reset', restore: 'accept' };

export async function setLink(gateway, fault) {
  const verdict = pick('link state', VERDICTS, fault);
  const [v4, v6] = gateway.layout.ports.igc1.addresses.map(bare);
  const chain = (hook, end) => [
    `chain ${hook} { type filter hook ${hook} priority 0`,
    `ip ${end} ${v4} ${hook === 'output' ? `tcp flags != rst ${verdict}` : verdict}`,
    `ip6 ${end} ${v6} ${hook === 'output' ? `tcp flags != rst ${verdict}` : verdict}`,
    '}',
  ];
  const table = `table inet ${gateway.name}`;
  // Silence loses what comes back as well; a reset must let the resets themselves through.
  const chains = { restore: [], reset: chain('output', 'daddr') }[fault] ?? [
    ...chain('output', 'daddr'),
    ...chain('input', 'saddr'),
  ];
  if (fault === 'reset') await exec(inNetwork('operator', 'ss', '-Kt', `dst ${v4} or dst [${v6}]`));
  await nftOn('operator', [table, `delete ${table}`, `${table} {`, ...chains, '}']);
}
