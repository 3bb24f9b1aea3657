// What pf holds in the kernel: rules and tables by anchor path ('' is the main ruleset), and its switches.
import { posix } from 'node:path';
import { byAddress } from './addresses.js';

const parentOf = (path) => path.replace(/\/?[^/]*$/, '');

/** The path that an anchor name means, seen from the anchor `from`. A final wildcard is dropped. */
export const anchorPath = (from, name) =>
  posix.resolve(`/${from}`, name.replace(/(^|\/)\*$/, '$1.')).slice(1);

const tablesUsedBy = (rule) =>
  [rule.src, rule.dst, rule.nat?.host, rule.rdr?.host]
    .filter((host) => host?.kind === 'table')
    .map(({ name }) => name);

export class Pf {
  /** Whether nftables is behind. */
  changed = false;
  enabledAt = undefined;
  skip = [];
  /** The skip list of a main ruleset that failed to load. The next load of an anchor puts it in force. */
  latentSkip = undefined;
  anchors = new Map();

  constructor({ readInterfaces, states }) {
    this.readInterfaces = readInterfaces;
    this.states = states;
    this.interfaces = readInterfaces();
  }

  save() {
    const { enabledAt, skip } = this;
    return { enabledAt, skip, anchors: new Map(this.anchors) };
  }

  restore(saved) {
    Object.assign(this, saved);
  }

  refresh() {
    this.set({ interfaces: this.readInterfaces() });
  }

  set(fields) {
    Object.assign(this, fields, { changed: true });
  }

  rules(path) {
    return this.anchors.get(path)?.rules ?? [];
  }

  tables(path) {
    return this.anchors.get(path)?.tables ?? [];
  }

  update(path, fields) {
    this.anchors.set(path, { ...this.anchors.get(path), ...fields });
    this.changed = true;
  }

  /** An anchor exists while it, or one below it, has a rule, a table or a caller. */
  paths() {
    const paths = new Set();
    const add = (path) => path && paths.add(path) && add(parentOf(path));
    for (const path of this.anchors.keys()) {
      if (this.rules(path).length + this.tables(path).length > 0) add(path);
      for (const { call } of this.rules(path)) if (call) add(anchorPath(path, call));
    }
    return [...paths].sort();
  }

  exists(path) {
    return path === '' || this.paths().includes(path);
  }

  children(path) {
    return this.paths().filter((other) => parentOf(other) === path);
  }

  /** The anchors that a rule in `path` calls, in the order of evaluation. */
  called(path, { call }) {
    return call.endsWith('*') ? this.children(anchorPath(path, call)) : [anchorPath(path, call)];
  }

  table(path, name) {
    return this.tables(path).find((table) => table.name === name);
  }

  /** The entries that a rule in `path` sees: its anchor's table, or else the global one. */
  entries(path, name) {
    return (this.table(path, name) ?? this.table('', name))?.entries ?? [];
  }

  setTable(path, { name, flags, entries }) {
    const sorted = entries
      .toSorted(byAddress)
      .filter((entry, i, all) => i === 0 || byAddress(entry, all[i - 1]));
    const others = this.tables(path).filter((table) => table.name !== name);
    this.update(path, { tables: [...others, { name, flags, entries: sorted }] });
  }

  load(path, { rules, tables }) {
    this.update(path, { rules });
    for (const table of tables) {
      this.setTable(path, {
        ...table,
        entries: table.entries ?? this.table(path, table.name)?.entries ?? [],
      });
    }
    for (const { call, body } of rules) if (body) this.load(anchorPath(path, call), body);
  }

  /** A table that is not `persist` goes when no rule refers to it. */
  dropUnusedTables(path) {
    const users = path === '' ? [...this.anchors.keys()] : [path];
    const used = users.flatMap((user) => this.rules(user).flatMap(tablesUsedBy));
    const tables = this.tables(path).filter(
      ({ name, flags }) => flags.includes('persist') || used.includes(name),
    );
    this.update(path, { tables });
  }
}
