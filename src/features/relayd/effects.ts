// What a plan means for the pools, and for the connections through them.
import type { Effect } from '../../engine/plan/effect.ts';
import { inService, isRelay } from '../../inventory/topology/pools.ts';
import type { Member, Pool } from '../../inventory/topology/types.ts';
import {
  endpoints,
  groupBy,
  lacking,
  listOf,
  poolTitle,
  serviceEffect,
  subject,
  type Transition,
} from '../effects.ts';
import type { OwnersRelayd } from './conf.ts';

const listener = ({ name, address, port }: Pool) => `${name} ${address} ${port}`;
const named = (pools: Pool[]) =>
  listOf(endpoints(pools.map((pool) => ({ ...pool, title: poolTitle(pool) }))));
const membersOf = (pool: Pool) => listOf(inService(pool).map(({ name }) => name)) || 'no member';

const MOVES = {
  drain: ['is drained, and leaves', 'are drained, and leave'],
  leave: ['leaves', 'leave'],
  undrain: ['returns to', 'return to'],
  join: ['joins', 'join'],
  renumber: ['gets a new address in', 'get new addresses in'],
} as const;

function moveOf(before: Member | undefined, after: Member | undefined): keyof typeof MOVES | undefined {
  const [served, serves] = [before, after].map((member) => member !== undefined && !member.drained);
  if (served && serves) return before?.address === after?.address ? undefined : 'renumber';
  if (served) return after ? 'drain' : 'leave';
  if (serves) return before ? 'undrain' : 'join';
  return undefined;
}

/** One sentence for the members that make the same move in the same pools. */
function memberMoves(before: Pool[], after: Pool[]): string[] {
  const earlier = new Map(before.map((pool) => [listener(pool), pool]));
  const byName = ({ members }: Pool) => new Map(members.map((member) => [member.name, member]));
  const moves = after.flatMap((pool) => {
    const old = earlier.get(listener(pool));
    if (!old) return [];
    const [from, to] = [byName(old), byName(pool)];
    return [...new Set([...from.keys(), ...to.keys()])].flatMap((name) => {
      const move = moveOf(from.get(name), to.get(name));
      return move ? { name, move, title: poolTitle(pool) } : [];
    });
  });
  const members = groupBy(moves, ({ name, move }) => `${name} ${move}`).map((own) => ({
    ...own[0],
    titles: [...new Set(own.map(({ title }) => title))],
  }));
  return groupBy(members, ({ move, titles }) => `${move} ${titles.join()}`).map((group) => {
    const [{ move, titles }] = group;
    const [one, many] = MOVES[move];
    const names = group.map(({ name }) => name);
    return `${subject(names, one, many)} the ${listOf(titles)} ${titles.length > 1 ? 'pools' : 'pool'}`;
  });
}

/** One sentence for each site that has names in `pools` which it lacks in `others`. */
function siteNames(pools: Pool[], others: Pool[], verb: string): string[] {
  const namesOf = (some: Pool[]) =>
    new Map(some.flatMap(({ site }) => (site ? [[site.name, site.hostnames]] : [])));
  const known = namesOf(others);
  return [...namesOf(pools)].flatMap(([site, hostnames]) => {
    const names = hostnames.filter((name) => !known.get(site)?.includes(name));
    return names.length > 0 ? `site ${site} ${verb} ${listOf(names)}` : [];
  });
}

/** The hold stands in for our redirects. Nothing stands in for a relay, or for the owner's services. */
function restart({ before, steps }: Transition, owners: OwnersRelayd): string[] {
  if (!steps.some(({ service }) => service?.name === 'relayd' && service.action === 'restart'))
    return steps.some(({ task }) => task.module === 'drain')
      ? ['relayd does not restart, and open connections stay']
      : [];
  const held = steps.some(({ summary }) => summary === 'prepare to restart relayd');
  if (!held) return ['relayd restarts, and refuses connections until it has checked its hosts'];
  const cut = [...new Set(before.topology.pools.filter(isRelay).map(poolTitle)), ...owners.services];
  return [
    cut.length > 0
      ? `relayd restarts under a hold; that interrupts only ${listOf(cut)}`
      : 'relayd restarts under a hold; no connection is refused by the restart',
  ];
}

export function relaydEffects(transition: Transition, owners: OwnersRelayd): Effect[] {
  const [before, after] = [transition.before.topology.pools, transition.after.topology.pools];
  const gone = lacking(before, after, listener);
  const idle = (pools: Pool[]) => pools.filter((pool) => inService(pool).length === 0);
  const emptied = lacking(idle(after), [...idle(before), ...lacking(after, before, listener)], listener);
  return [
    ...(gone.length > 0 ? [`no longer served: ${named(gone)}`] : []),
    ...(emptied.length > 0 ? [`left without a member: ${named(emptied)}`] : []),
    ...memberMoves(before, after),
    ...groupBy(lacking(after, before, listener), (pool) => `${poolTitle(pool)} ${membersOf(pool)}`).map(
      (pools) => `${named(pools)} is served by ${membersOf(pools[0])}`,
    ),
    ...siteNames(before, after, 'no longer answers for'),
    ...siteNames(after, before, 'answers for'),
    ...restart(transition, owners),
  ].map(serviceEffect);
}
