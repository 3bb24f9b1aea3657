// Five ways to write a pf.conf, and who reached a VIP under each on an OpenBSD kernel.
import { readFileSync } from 'node:fs';

export const LISTED = '198.51.100.50';
export const OTHER = '198.51.100.60';
export const GUEST = '198.51.100.200';
const GUESTS = '198.51.100.192/26';
const LAN = '192.0.2.0/24';

const OURS = ['on-link', 'node', 'listed'];
export const RULE_SETS = [
  ['block return\npass', [...OURS, 'other', 'guest']],
  [`block in quick from ${GUESTS} to ${LAN}\npass`, [...OURS, 'other']],
  [`pass\nblock from ${GUESTS} to ${LAN}`, [...OURS, 'other']],
  ['block all\npass in quick on igc1\npass out', OURS],
  ['block all', OURS],
];

/** Each kind of client: its host, its address if it has several, and the address that a backend sees. */
export const CLIENTS = {
  'on-link': { host: 'lan-client' },
  node: { host: 'ocp1' },
  listed: { host: 'routed-client', from: LISTED },
  other: { host: 'routed-client', from: OTHER },
  guest: { host: 'routed-client', from: GUEST },
  wan: { host: 'wan-client' },
};

export async function addAddresses(lab, host, ...addresses) {
  const device = '$(ip -o route show default | cut -d " " -f 5)';
  await lab.sh(host, addresses.map((address) => `ip address add ${address}/32 dev ${device}`).join('\n'));
}

/** The clients that get an answer, each with the address that the backend saw. */
export async function reaching(lab, target, clients = CLIENTS) {
  const tries = Object.entries(clients).map(async ([name, { host, from }]) => {
    const { client } = await lab.get(host, ...target(name), { from, seconds: 1 });
    return client ? [[name, client]] : [];
  });
  return Object.fromEntries((await Promise.all(tries)).flat());
}

/** What `reaching` gives when these get through: neighbours are translated to the VIP, and the others are not. */
export const seenAs = (names, vip) =>
  Object.fromEntries(names.map((name) => [name, CLIENTS[name].from ?? vip]));

export const router = (name) =>
  readFileSync(new URL(`../fixtures/routers/${name}.pf.conf`, import.meta.url), 'utf8');

export async function loadPfConf(lab, text, gateway = 'gw1') {
  await lab.write(gateway, '/etc/pf.conf', text);
  await lab.sh(gateway, 'pfctl -f /etc/pf.conf');
}
