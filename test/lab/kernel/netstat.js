// netstat(1): the routing table (-r) and the sockets (-a).
import { parseArgs } from 'node:util';
import { exec, inNetwork } from '../supervisor/exec.js';
import { broadcastOf, bytesOf, networkOf } from './address.js';
import { unmodelled } from './failure.js';
import { neighbours } from './neighbours.js';

const OPTIONS = Object.fromEntries(
  [...'alnrfp'].map((short) => [short, { short, type: 'fp'.includes(short) ? 'string' : 'boolean' }]),
);

export async function netstat({ kernel, out }, args) {
  let values;
  try {
    ({ values } = parseArgs({ args, options: OPTIONS }));
  } catch {
    throw unmodelled('netstat', args.join(' '));
  }
  const families = values.f ? [values.f] : ['inet', 'inet6'];
  if (!values.r) return out(...(await sockets(kernel, families, values)));
  out('Routing tables');
  for (const family of families)
    out('', family === 'inet' ? 'Internet:' : 'Internet6:', ...(await routes(kernel, family)));
}

/** 192.0.2.0/24 is printed as 192.0.2/24. */
function networkName({ address, length, family }) {
  if (length === 0) return 'default';
  if (family === 'inet6' || length > 24) return `${address}/${length}`;
  return `${address
    .split('.')
    .slice(0, Math.ceil(length / 8))
    .join('.')}/${length}`;
}

function* ownRoutes(link, own) {
  const entry = (address, name, via, flags, priority) => ({
    address,
    name,
    via,
    flags,
    priority,
    device: link.name,
  });
  if (!link.lladdr) return yield entry(own.address, own.address, own.address, 'UHhl', 1);
  const network = { ...own, address: networkOf(own) };
  const up = link.carp ? link.carp.state === 'MASTER' : link.up;
  yield entry(own.address, own.address, link.lladdr, 'UHLl', 1);
  yield entry(network.address, networkName(network), own.address, up ? 'UCn' : 'Cn', 4 + link.priority);
  if (own.family === 'inet' && own.length < 31)
    yield entry(broadcastOf(own), broadcastOf(own), own.address, 'UHb', 1);
}

async function routes(kernel, family) {
  const entries = [
    ...kernel.routes
      .filter(({ network }) => network.family === family)
      .map(({ network, router, link }) => ({
        address: network.address,
        name: networkName(network),
        via: router,
        flags: 'UGS',
        priority: 8,
        device: link.name,
      })),
    ...kernel
      .list()
      .flatMap((link) =>
        link.addresses.filter((own) => own.family === family).flatMap((own) => [...ownRoutes(link, own)]),
      ),
    ...(await neighbours(kernel, family))
      .filter(({ lladdr }) => lladdr)
      .map(({ address, lladdr, device }) => ({
        address,
        name: address,
        via: lladdr,
        flags: 'UHLc',
        priority: 3,
        device,
      })),
  ].sort((a, b) => bytesOf(a.address).compare(bytesOf(b.address)));
  const width = family === 'inet' ? 18 : 43;
  const start = (name, via, flags) => `${name.padEnd(width)} ${via.padEnd(width)} ${flags.padEnd(6)}`;
  const line = ({ name, via, flags, priority, device }) =>
    `${start(name, via, flags)}     0        0 ${device === 'lo0' ? 32768 : '    -'} ${String(priority).padStart(5)} ${device.padEnd(5)}`;
  return [
    `${start('Destination', 'Gateway', 'Flags')}  Refs      Use   Mtu  Prio Iface`,
    ...entries.map(line),
  ];
}

async function sockets(kernel, families, { a: all, l: listening, p: protocol }) {
  const endpoint = (text) =>
    text
      .replace(/[[\]]|%\w+/g, '')
      .replace(/^(0\.0\.0\.0|::):/, '*:')
      .replace(/:(\d+|\*)$/, '.$1');
  const row = (name, received, sent, local, foreign, state) =>
    `${name.padEnd(7)} ${received.padStart(6)} ${sent.padStart(6)}  ${local.padEnd(22)} ${foreign.padEnd(22)} ${state}`.trimEnd();
  const lines = [];
  for (const name of protocol ? [protocol] : ['tcp', 'udp']) {
    lines.push(
      `Active Internet connections${all ? ' (including servers)' : ''}${listening ? ' (only servers)' : ''}`,
    );
    lines.push(
      row('Proto', 'Recv-Q', 'Send-Q', 'Local Address', 'Foreign Address', name === 'tcp' ? 'TCP-State' : ''),
    );
    for (const family of families) {
      const which = [all && '-a', listening && '-l'].filter(Boolean);
      const text = await exec(
        inNetwork(kernel.gateway.name, 'ss', '-Hn', `--${name}`, '-f', family, ...which),
      );
      for (const [, state = '', local, foreign] of text.matchAll(
        /^(?:([A-Z]\S*) +)?\d+ +\d+ +(\S+) +(\S+)/gm,
      )) {
        const shown = name === 'tcp' ? state.replace(/^(ESTAB)?$/, 'ESTABLISHED').replaceAll('-', '_') : '';
        lines.push(row(name + family.slice(4), '0', '0', endpoint(local), endpoint(foreign), shown));
      }
    }
  }
  return lines;
}
