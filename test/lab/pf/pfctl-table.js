// pfctl -t NAME -T COMMAND
import { byAddress, rangesOf, within } from './addresses.js';
import { readSource } from './lexer.js';
import { parseEntries } from './parse.js';
import { formatEntry } from './print.js';
import { Exit } from './wire.js';

export const TABLE_COMMANDS = ['kill', 'flush', 'add', 'delete', 'replace', 'show', 'test', 'expire'];

const without = (entries, others) =>
  entries.filter((entry) => others.every((other) => byAddress(entry, other)));

function givenEntries(pf, { operands, file }, io) {
  const { text = '', reason } = file ? readSource(file, io) : {};
  if (reason) throw new Exit(`pfctl: ${file}: ${reason}`, 255);
  const entries = parseEntries(`${operands.join(' ')}\n${text}`, pf.interfaces, (name) => {
    throw new Exit(`no IP address found for ${name}`, 255);
  });
  return entries.map((entry) => ({ ...entry, addedAt: Date.now() }));
}

export function tableCommand(pf, command, settings, io) {
  const { path, table: name, note } = settings;
  const given = ['add', 'delete', 'replace', 'test'].includes(command) ? givenEntries(pf, settings, io) : [];
  if (!pf.table(path, name) && (command === 'add' || command === 'replace')) {
    pf.setTable(path, { name, flags: ['persist'], entries: [] });
    note('1 table created.');
  }
  const table = pf.table(path, name);
  if (!table) throw new Exit('pfctl: Table does not exist', 255);
  const { entries } = table;
  const store = (next) => {
    if (table.flags.includes('const')) throw new Exit('pfctl: Operation not permitted', 255);
    pf.setTable(path, { ...table, entries: next });
  };
  const [fresh, others] = [without(given, entries), without(entries, given)];
  switch (command) {
    case 'show':
      return entries.forEach((entry) =>
        io.print(formatEntry(entry).replace(/^!?/, (not) => not.padStart(3))),
      );
    case 'test': {
      const { length } = given.filter(({ af, value }) => within(rangesOf(entries, af), value));
      note(`${length}/${given.length} addresses match.`);
      return length < given.length ? 2 : 0;
    }
    case 'add':
      store([...entries, ...fresh]);
      return note(`${fresh.length}/${given.length} addresses added.`);
    case 'delete':
      store(others);
      return note(`${entries.length - others.length}/${given.length} addresses deleted.`);
    case 'replace':
      store(given);
      if (fresh.length > 0) note(`${fresh.length} addresses added.`);
      if (others.length > 0) note(`${others.length} addresses deleted.`);
      return fresh.length + others.length > 0 ? 0 : note('no changes.');
    case 'flush':
      store([]);
      return note(`${entries.length} addresses deleted.`);
    case 'expire': {
      const limit = Date.now() - 1000 * Number(settings.operands[0]);
      const old = entries.filter(({ addedAt = pf.enabledAt }) => addedAt < limit);
      store(without(entries, old));
      return note(`${old.length}/${old.length} addresses expired.`);
    }
    default:
      pf.update(path, { tables: pf.tables(path).filter((other) => other !== table) });
      return note('1 table deleted.');
  }
}
