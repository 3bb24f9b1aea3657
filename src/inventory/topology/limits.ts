import { Refusal } from '../../lib/errors.ts';
import { isRelay, needsProbeRedirect, probeCount, servedPools } from './pools.ts';
import type { Topology } from './types.ts';

/** PFR_KTABLE_HIWAT in pfvar.h. It is reached before the 512 anchors are. */
const PF_TABLES = 1000;
/** Each probe leaves a state for 90 s, so at the default interval these take 72,000 of pf's 100,000. */
const PROBES = 4000;

/** Refuses what is too much for pf as a whole. The limits of a single service are among the inventory's rules. */
export function checkLimits(topology: Topology): void {
  const fix = 'spread the clusters over more gateways, or serve fewer pools and nodes';
  const pools = servedPools(topology.pools);
  const held = pools.filter((pool) => !isRelay(pool)).length;
  const parking = pools.filter(({ follows, members }) => !follows && members.some(({ drained }) => drained));
  const redirects = held + pools.filter(needsProbeRedirect).length + parking.length;
  // Each of our two anchors has its own copy of a list of clients, and of a network's backends.
  const clients = new Set(pools.map(({ allowFrom }) => allowFrom?.join())).size;
  const lists = 2 * (clients + topology.links.length) + topology.links.length + topology.privatePorts.length;
  // A cluster's subnets are lists of clients too: of its pools in each family, and of DNS.
  const subnets = 3 * new Set(topology.subnets.map(({ cluster }) => cluster)).size;
  // The kernel gives a table in an anchor a twin in the main ruleset, and a shadow while it is being loaded.
  const tables = 2 * (redirects + lists + subnets) + 3 * held;
  if (tables > PF_TABLES) {
    const cause = `${pools.length} pools need ${tables} pf tables while relayd restarts, and pf holds ${PF_TABLES}`;
    throw new Refusal({ cause, fix });
  }
  const probes = probeCount(pools);
  if (probes > PROBES) {
    const cause = `${probes} health checks a round would fill pf's state table; the most is ${PROBES}`;
    throw new Refusal({ cause, fix });
  }
}
