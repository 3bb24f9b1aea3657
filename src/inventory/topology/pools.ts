import type { Member, Pool } from './types.ts';

/** Whether connections end at relayd. pf redirects those of any other pool. */
export const isRelay = ({ tls, site }: Pick<Pool, 'tls' | 'site'>) => tls !== undefined || site !== undefined;

export function inService({ members }: Pool): Member[] {
  return members.filter(({ drained }) => !drained);
}

/** The pools that relayd is told of: it refuses an empty table. */
export function servedPools(pools: Pool[]): Pool[] {
  return pools.filter(({ members }) => members.length > 0);
}

/** relayd checks only the port that it forwards to, so another port takes a redirect of its own. */
export function needsProbeRedirect({ check, follows, targetPort }: Pool): boolean {
  return !follows && check.type !== 'script' && check.port !== targetPort;
}

/** How many sockets relayd's checks hold open at once, with nobody drained. */
export function probeCount(pools: Pool[]): number {
  return pools.reduce((sum, pool) => sum + (pool.follows ? 0 : pool.members.length), 0);
}
