// The part of pfctl's optimiser that shows in a listing's contents: within a run of rules that act
// alike, duplicates go, and six or more that differ in one address become a table. Nothing is reordered.
import { formatRule } from './print.js';
import { ANY } from './parse-hosts.js';

const TABLE_THRESHOLD = 6;

const effect = (rule) =>
  formatRule(
    { ...rule, direction: undefined, on: undefined, af: undefined, proto: undefined, flags: 'any' },
    false,
  );

function runsOf(rules) {
  const runs = [];
  rules.forEach((rule, i) => {
    const alone = (r) => r.label || r.action === 'anchor' || r.action === 'match';
    const previous = rules[i - 1];
    if (!previous || alone(rule) || alone(previous) || effect(rule) !== effect(previous)) runs.push([]);
    runs.at(-1).push(rule);
  });
  return runs;
}

function groupBy(rules, key) {
  const groups = new Map();
  for (const rule of rules) groups.set(key(rule), [...(groups.get(key(rule)) ?? []), rule]);
  return [...groups.values()];
}

function combine(rules, side, automaticTable) {
  const plain = rules.filter((rule) => rule[side].kind === 'network' && !rule[side].not);
  const groups = groupBy(plain, (rule) => formatRule({ ...rule, [side]: ANY }));
  const replaced = new Map();
  for (const group of groups.filter(({ length }) => length >= TABLE_THRESHOLD)) {
    for (const rule of group) replaced.set(rule, []);
    replaced.set(group[0], { ...group[0], [side]: automaticTable(group.map((rule) => rule[side])) });
  }
  return rules.flatMap((rule) => replaced.get(rule) ?? rule);
}

export function optimize(rules, automaticTable) {
  return runsOf(rules).flatMap((run) => {
    const distinct = groupBy(run, formatRule).map(([first]) => first);
    return combine(combine(distinct, 'dst', automaticTable), 'src', automaticTable);
  });
}
