// What a plan means for the names that the gateway serves.
import type { Effect } from '../../engine/plan/effect.ts';
import type { Topology } from '../../inventory/topology/types.ts';
import { groupBy, lacking, listOf, serviceEffect, subject, type Transition } from '../effects.ts';

const NAMES_SHOWN = 3;

function answersOf({ dns }: Topology): Map<string, string> {
  const wildcards = new Set(dns.zones.filter(({ type }) => type === 'redirect').map(({ name }) => name));
  const answers = [
    ...dns.records.map(({ name, address }) => ({
      name: wildcards.has(name) ? `*.${name}` : name,
      data: address,
    })),
    ...dns.others.map(({ name, type, data }) => ({ name, data: `${type} ${data}` })),
  ];
  return new Map(
    groupBy(answers, ({ name }) => name).map((same) => [
      same[0].name,
      listOf(same.map(({ data }) => data).sort(), Infinity),
    ]),
  );
}

export function dnsEffects({ before, after }: Transition): Effect[] {
  const [from, to] = [answersOf(before.topology), answersOf(after.topology)];
  const added = lacking([...to.keys()], [...from.keys()]);
  const removed = lacking([...from.keys()], [...to.keys()]);
  const moved = [...to].filter(([name, answer]) => from.has(name) && from.get(name) !== answer);
  const say = (names: string[], one: string, many: string) =>
    names.length > 0 ? [subject(names, one, many, NAMES_SHOWN)] : [];
  return [
    ...say(removed, 'stops resolving', 'stop resolving'),
    ...groupBy(moved, ([, answer]) => answer).flatMap((same) => {
      const names = same.map(([name]) => name);
      return say(names, `now resolves to ${same[0][1]}`, `now resolve to ${same[0][1]}`);
    }),
    ...say(added, 'starts to resolve', 'start to resolve'),
  ].map(serviceEffect);
}
