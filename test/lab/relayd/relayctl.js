// relayctl's commands, run inside the daemon.
import { Exit } from '../pf/wire.js';
import { availability, upHosts } from './health.js';

const row = (id, type, name, available, status) =>
  [String(id).padEnd(4), type.padEnd(8), name.padEnd(24), available.padEnd(7), status].join('\t');

function hostRows(host, detailed) {
  const name = host.parent ? `${host.name} parent ${host.parent}` : host.name;
  const first = row(host.id, 'host', name, availability(host), host.disabled ? 'disabled' : host.state);
  if (!detailed || host.checks === 0) return [first];
  const details = [
    `total: ${host.ups}/${host.checks} checks`,
    host.retriesLeft > 0 && `${host.retriesLeft} retries`,
    host.state === 'down' && host.error && `error: ${host.error}`,
  ];
  return [first, `\t${' '.repeat(8)}\t${details.filter(Boolean).join(', ')}`];
}

function tableRows(table, detailed) {
  if (table.disabled) return [row(table.id, 'table', table.name, '', 'disabled')];
  const { length } = upHosts(table);
  const status = length > 0 ? `active (${length} hosts)` : 'empty';
  return [
    row(table.id, 'table', table.name, '', status),
    ...table.hosts.flatMap((host) => hostRows(host, detailed)),
  ];
}

function redirectStatus({ disabled, active, table }) {
  if (disabled) return 'disabled';
  if (!active) return 'down';
  return active === table ? 'active' : 'active (using backup table)';
}

export function show(what, { redirects, relays }) {
  const section = (type, { id, name }, status, tables) => [
    ...(what === 'summary' || what === `${type}s` ? [row(id, type, name, '', status)] : []),
    ...(what === 'summary' || what === 'hosts'
      ? tables.flatMap((table) => tableRows(table, what === 'hosts'))
      : []),
  ];
  return [
    row('Id', 'Type', 'Name', 'Avlblty', 'Status'),
    ...redirects.flatMap((r) =>
      section('redirect', r, redirectStatus(r), r.disabled ? [] : [r.table, r.backup].filter(Boolean)),
    ),
    ...relays.flatMap((r) =>
      section(
        'relay',
        r,
        r.disabled ? 'disabled' : 'active',
        r.forwards.map(({ table }) => table),
      ),
    ),
  ];
}

/** relayctl takes any prefix that is not ambiguous. */
function word(text, words) {
  const matches = words.filter((candidate) => text && candidate.startsWith(text));
  if (matches.length === 1) return matches[0];
  const complaint = !text
    ? 'missing argument:'
    : `${matches.length > 0 ? 'ambiguous' : 'unknown'} argument: ${text}`;
  throw new Exit([complaint, 'valid commands/args:', ...words.map((each) => `  ${each}`)].join('\n'));
}

function setDisabled(daemon, type, verb, key) {
  const disabled = word(verb, ['disable', 'enable']) === 'disable';
  if (!key) word(key, [`<${type}id>`]);
  if (type === 'host') return daemon.health.setDisabled(key, disabled);
  const found = daemon.config[`${type}s`].find(({ id, name }) => String(id) === key || name === key);
  if (!found) return false;
  if (Boolean(found.disabled) === disabled) return true;
  found.disabled = disabled;
  for (const host of found.hosts ?? []) host.state = 'unknown';
  return true;
}

export function relayctl(daemon, [first, second, third], io) {
  const command = word(first, 'monitor show load poll reload stop redirect table host log'.split(' '));
  const what =
    command === 'show' && word(second, 'summary hosts redirects relays routers sessions'.split(' '));
  if (['monitor', 'load', 'log'].includes(command) || what === 'routers' || what === 'sessions') {
    throw new Exit(`relayctl: ${what || command} is not modelled by the lab`);
  }
  if (what) return show(what, daemon.config).forEach((line) => io.print(line));
  if (command === 'reload') return daemon.reload();
  if (command === 'stop') setImmediate(() => daemon.stop());
  else if (command === 'poll') daemon.poll();
  else if (setDisabled(daemon, command, second, third)) daemon.sync();
  else {
    io.print('command failed');
    return 1;
  }
  return io.print('command succeeded');
}
