// pfctl's command line.
import { parseArgs } from 'node:util';
import { resolveNetworks } from './parse-hosts.js';
import { load } from './pfctl-load.js';
import { SHOW } from './pfctl-show.js';
import { TABLE_COMMANDS, tableCommand } from './pfctl-table.js';
import { anchorPath } from './rulesets.js';
import { Exit } from './wire.js';

const declare = (letters, option) => [...letters].map((short) => [short, { short, ...option }]);
const OPTIONS = Object.fromEntries([
  ...declare('denqv', { type: 'boolean' }),
  ...declare('aFfosTt', { type: 'string' }),
  ...declare('Dk', { type: 'string', multiple: true, default: [] }),
]);

function parse(args) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch {
    throw new Exit(`pfctl: ${args.join(' ')}: wrong, or not modelled by the lab`);
  }
}

/** pfctl takes any prefix of a modifier. */
function modifier(text, names, what) {
  const name = text && names.find((candidate) => candidate.startsWith(text));
  if (!name) throw new Exit(`pfctl: Unknown ${what} '${text}', or one not modelled by the lab`);
  return name;
}

const FLUSH = {
  all(pf, settings) {
    if (pf.exists(settings.path)) FLUSH.Tables(pf, settings);
    FLUSH.rules(pf, settings);
    if (settings.path === '') FLUSH.states(pf, settings);
  },
  rules(pf, { path, note }) {
    pf.update(path, { rules: [] });
    note('rules cleared');
  },
  states(pf, { note }) {
    note(`${pf.states.flush(pf.interfaces)} states cleared`);
  },
  Tables(pf, { path, note }) {
    if (!pf.exists(path)) throw new Exit('pfctl: Anchor does not exist');
    note(`${pf.tables(path).length} tables deleted.`);
    pf.update(path, { tables: [] });
  },
};

function kill(pf, keys, { note }) {
  const [sources, destinations] = keys.map((key) => {
    const found = resolveNetworks(key, []);
    if (found.length === 0) throw new Exit(`pfctl: -k ${key}: not an address, or not modelled by the lab`);
    return found;
  });
  const killed = pf.states.kill(pf.interfaces, sources[0], destinations?.[0]);
  note(`killed ${killed} states from 1 sources and ${destinations ? 1 : 0} destinations`);
}

function turn(pf, on, { note }) {
  if ((pf.enabledAt !== undefined) === on) throw new Exit(`pfctl: pf ${on ? 'already' : 'not'} enabled`);
  pf.set({ enabledAt: on ? Date.now() : undefined });
  note(on ? 'pf enabled' : 'pf disabled');
}

export function pfctl(pf, args, io) {
  const { values: flags, positionals: operands } = parse(args);
  if (args.length === 0 || (operands.length > 0 && !flags.T) || Boolean(flags.t) !== Boolean(flags.T)) {
    throw new Exit(
      'usage: pfctl [-denqv] [-a anchor] [-D macro=value] [-F modifier] [-f file] [-k key]\n\t[-o level] [-s modifier] [-t table -T command [address ...]]',
    );
  }
  const settings = {
    path: anchorPath('', flags.a ?? ''),
    wildcard: flags.a?.endsWith('*'),
    file: flags.f,
    table: flags.t,
    dryRun: flags.n,
    verbose: flags.v,
    optimize: flags.o && modifier(flags.o, ['none', 'basic'], 'optimization') === 'basic',
    macros: flags.D.map((definition) => definition.split(/=(.*)/, 2)),
    operands,
    note: flags.q ? () => {} : io.warn,
  };
  if (flags.n && !flags.f) throw new Exit('pfctl: -n without -f is not modelled by the lab');
  if (flags.n) return load(pf, settings, io);
  if (flags.d) turn(pf, false, settings);
  if (flags.s) SHOW[modifier(flags.s, Object.keys(SHOW), 'show modifier')](pf, settings, io);
  if (flags.F) FLUSH[modifier(flags.F, Object.keys(FLUSH), 'flush modifier')](pf, settings);
  if (flags.k.length > 0) kill(pf, flags.k, settings);
  if (flags.T) return tableCommand(pf, modifier(flags.T, TABLE_COMMANDS, 'table command'), settings, io);
  const status = flags.f ? load(pf, settings, io) : 0;
  if (flags.e && status === 0) turn(pf, true, settings);
  return status;
}
