// pfctl -s
import { formatRule, isUnnamed } from './print.js';
import { anchorPath } from './rulesets.js';
import { Exit } from './wire.js';

const COUNTERS = (
  'match bad-offset fragment short normalize memory bad-timestamp congestion ip-option proto-cksum ' +
  'state-mismatch state-insert state-limit src-limit synproxy translate no-route'
).split(' ');

function rules(pf, { path, wildcard }, io) {
  if (!pf.exists(path)) return io.warn('pfctl: Anchor does not exist');
  const block = (head, indent, contents) => {
    io.print(`${indent}${head} {`);
    contents(`${indent}  `);
    io.print(`${indent}}`);
  };
  const show = (at, withChildren, indent) => {
    for (const rule of pf.rules(at)) {
      if (!rule.call || !(wildcard || isUnnamed(rule.call))) io.print(indent + formatRule(rule));
      else
        block(formatRule(rule), indent, (inner) =>
          show(anchorPath(at, rule.call), rule.call.endsWith('*'), inner),
        );
    }
    for (const child of withChildren ? pf.children(at) : []) {
      block(`anchor "${child.split('/').at(-1)}" all`, indent, (inner) => show(child, false, inner));
    }
  };
  return show(path, wildcard && path !== '', '');
}

function anchors(pf, { path, verbose }, io) {
  if (!pf.exists(path)) throw new Exit('pfctl: Anchor does not exist');
  const below = pf.paths().filter((other) => path === '' || other.startsWith(`${path}/`));
  for (const other of below) if (verbose || !isUnnamed(other)) io.print(`  ${other}`);
}

function tables(pf, { path }, io) {
  if (!pf.exists(path)) throw new Exit('pfctl: Anchor does not exist', 255);
  const names = pf.tables(path).map(({ name }) => name);
  for (const name of names.sort()) io.print(path ? `${name}@${path}` : name);
}

/** Only the status and the number of states are real. */
function info(pf, _, io) {
  const enabled = pf.enabledAt !== undefined;
  const age = enabled ? Date.now() - pf.enabledAt : 0;
  const since = `Enabled for ${Math.floor(age / 86_400_000)} days ${new Date(age).toISOString().slice(11, 19)}`;
  const row = (name, value, rate = '') =>
    io.print(`  ${name.padEnd(25)} ${String(value).padStart(14)} ${rate.padStart(14)}`);
  const counter = (name) => row(name, 0, enabled ? '0.0/s'.padStart(16) : '');
  io.print(`${`Status: ${enabled ? since : 'Disabled'}`.padEnd(49)}Debug: err\n`);
  io.print('State Table                          Total             Rate');
  row('current entries', pf.states.list(pf.interfaces).length);
  row('half-open tcp', 0);
  ['searches', 'inserts', 'removals'].forEach(counter);
  io.print('Counters');
  COUNTERS.forEach(counter);
}

function states(pf, _, io) {
  for (const state of pf.states.list(pf.interfaces)) io.print(pf.states.format(state));
}

function interfaces(pf, { verbose }, io) {
  const lines = new Map([['all', false]]);
  for (const { name, groups } of pf.interfaces) {
    for (const group of groups) lines.set(group, pf.skip.includes(group));
    lines.set(
      name,
      [name, ...groups].some((candidate) => pf.skip.includes(candidate)),
    );
  }
  for (const name of [...lines.keys()].sort()) io.print(verbose && lines.get(name) ? `${name} (skip)` : name);
}

export const SHOW = { Anchors: anchors, Interfaces: interfaces, Tables: tables, info, rules, states };
