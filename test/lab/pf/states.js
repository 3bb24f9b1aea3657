// pf's states, read from conntrack. A forwarded connection has two: one inbound and one outbound.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { formatNetwork, lastOf, parseNetwork } from './addresses.js';

/** Bits of a conntrack entry's mark: a state that it does not stand for, and one not to send to the peer. */
export const NO_STATE = { in: 1, out: 2 };
export const NO_SYNC = 4;

const TCP_STATES = {
  SYN_SENT: 'SYN_SENT:CLOSED',
  SYN_RECV: 'SYN_SENT:ESTABLISHED',
  ESTABLISHED: 'ESTABLISHED:ESTABLISHED',
  CLOSE: 'TIME_WAIT:TIME_WAIT',
};

const conntrack = (...args) => spawnSync('conntrack', args, { encoding: 'utf8', maxBuffer: 1 << 28 }).stdout;

const TABLE = '/proc/net/nf_conntrack';

/** Not every kernel has the file, which is quicker. It starts each line with the family, and spells IPv6 out. */
function listing() {
  if (!existsSync(TABLE)) return conntrack('-L');
  return readFileSync(TABLE, 'utf8')
    .replace(/^ipv\d +\d+ +/gm, '')
    .replace(/(?<==)[\da-f]{4}:\S+/g, (address) => formatNetwork(parseNetwork(address)));
}

function parseEntry(line) {
  const values = (key) => [...line.matchAll(new RegExp(`\\b${key}=(\\S+)`, 'g'))].map((match) => match[1]);
  const [name, number, , tcpState] = line.split(/\s+/);
  const ends = (address, port) => values(address).map((host, i) => ({ host, port: values(port)[i] }));
  const [[client, server], [target, translated]] = [ends('src', 'sport'), ends('dst', 'dport')];
  const other = line.includes('[UNREPLIED]') ? 'SINGLE:NO_TRAFFIC' : 'MULTIPLE:MULTIPLE';
  return {
    proto: number === '112' ? 'carp' : name,
    number,
    status: name === 'tcp' ? (TCP_STATES[tcpState] ?? 'FIN_WAIT_2:FIN_WAIT_2') : other,
    mark: Number(values('mark')[0] ?? 0),
    client,
    target,
    server,
    translated,
  };
}

/** Each state as { entry, direction, from, to }, with the addresses that it had before translation. */
export function list(interfaces) {
  const local = interfaces.flatMap(({ addresses }) => addresses.map(({ value }) => value));
  const isLocal = ({ host }) => local.includes(parseNetwork(host).value);
  const entries = listing().split('\n').filter(Boolean).map(parseEntry);
  return entries.flatMap((entry) =>
    [
      !isLocal(entry.client) && { entry, direction: 'in', from: entry.client, to: entry.target },
      !isLocal(entry.server) && { entry, direction: 'out', from: entry.client, to: entry.server },
    ].filter((state) => state && !(entry.mark & NO_STATE[state.direction])),
  );
}

export function format({ entry, direction }) {
  const show = ({ host, port }) =>
    !port ? host : host.includes(':') ? `${host}[${port}]` : `${host}:${port}`;
  const both = (now, before) => (show(now) === show(before) ? show(now) : `${show(now)} (${show(before)})`);
  const ends =
    direction === 'in'
      ? `${both(entry.server, entry.target)} <- ${show(entry.client)}`
      : `${both(entry.translated, entry.client)} -> ${show(entry.server)}`;
  const status = direction === 'in' ? entry.status.split(':').reverse().join(':') : entry.status;
  return `all ${entry.proto} ${ends}       ${status}`;
}

export function flush(interfaces) {
  const { length } = list(interfaces);
  conntrack('-F');
  return length;
}

/** Kills the states from one network to another, or to anywhere. Returns how many. */
export function kill(interfaces, source, destination) {
  const inside = (network, { host }) => {
    const { af, value } = parseNetwork(host);
    return !network || (af === network.af && network.value <= value && value <= lastOf(network));
  };
  const doomed = list(interfaces).filter(({ from, to }) => inside(source, from) && inside(destination, to));
  // One command covers all the connections between two hosts. The entry stays, as its other state may.
  const commands = doomed.map(({ entry, direction }) => {
    const bit = NO_STATE[direction];
    const to = direction === 'in' ? `-d ${entry.target.host}` : `-r ${entry.server.host}`;
    return `-U -s ${entry.client.host} ${to} -m ${bit}/${bit}`;
  });
  for (const command of new Set(commands)) conntrack(...command.split(' '));
  return doomed.length;
}
