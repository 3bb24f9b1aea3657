// Keeps the anchor relayd/NAME of each redirect in step with its hosts.
import { isIP } from 'node:net';
import { upHosts } from './health.js';

const inAnchor = ({ name }, ...args) => ['-q', '-a', `relayd/${name}`, ...args];
const tableCommand = (redirect, ...args) => [inAnchor(redirect, '-t', redirect.name, '-T', ...args)];

function rule(redirect, table, { address, port, proto, on, log }) {
  const { name, match, timeout, tag, mode, key, sticky } = redirect;
  return [
    match ? 'match in' : 'pass in',
    log && 'log',
    !match && 'quick',
    on && `on "${on}"`,
    `${isIP(address) === 6 ? 'inet6' : 'inet'} proto ${proto} to ${address} port ${port}`,
    // On a match rule the timeout is shown, and has no effect.
    proto === 'tcp' && `flags S/SA keep state (tcp.established ${timeout})`,
    tag && `tag "${tag}"`,
    `rdr-to <"${name}"> port ${table.port} ${mode.replace('roundrobin', 'round-robin')}`,
    key && `0x${key}`,
    sticky && 'sticky-address',
    '\n',
  ]
    .filter(Boolean)
    .join(' ');
}

// A command for pf is [pfctl's arguments, stdin].

/** At a start or a reload: empty tables. The rules of an earlier configuration stay. */
export const create = (redirect) => [tableCommand(redirect, 'replace')];

export const remove = (redirect) => [[inAnchor(redirect, '-F', 'all')]];

/** Returns `commands`, and `settle`, to call once pf has them: only then does relayctl show the new status. */
export function sync(redirect) {
  const candidates = redirect.disabled ? [] : [redirect.table, redirect.backup];
  const table = candidates.find((candidate) => candidate && upHosts(candidate).length > 0);
  const members = table ? upHosts(table).map(({ address }) => address) : [];
  const commands = [];
  if (members.join() !== (redirect.members ?? []).join())
    commands.push(tableCommand(redirect, 'replace', ...members));
  if (Boolean(table) !== Boolean(redirect.members?.length)) {
    const rules = table ? redirect.listens.map((listen) => rule(redirect, table, listen)) : [];
    commands.push([inAnchor(redirect, '-f', '-'), rules.join('')]);
  }
  redirect.members = members;
  return { commands, settle: () => (redirect.active = table) };
}
