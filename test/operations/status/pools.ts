import { buildTopology } from '../../../src/inventory/topology/topology.ts';

const STATES = { U: 'up', d: 'down', L: 'down', '?': 'unknown' };

/**
 * The pools of an inventory, with a letter for each member by port: U is up, d has never been,
 * L was up and is lost, and ? has not been checked. A port that is left out is all d.
 */
export function poolsOf(inventory, letters) {
  return buildTopology(inventory, 'gw1').pools.map((pool) => ({
    ...pool,
    frontend: true,
    hasServed: /[UL]/.test(letters[pool.name] ?? letters[pool.follows ? 80 : pool.port] ?? ''),
    members: pool.members.map((member, index) => {
      const letter = (letters[pool.name] ?? letters[pool.follows ? 80 : pool.port])?.[index] ?? 'd';
      const state = member.drained ? 'drained' : STATES[letter];
      return { ...member, state, wasUp: 'UL'.includes(letter), why: 'no answer' };
    }),
  }));
}
