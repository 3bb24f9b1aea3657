// Checks every clause on each gateway, and from this machine.
import { awaitHandover } from '../../features/carp/handover.ts';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLAUSES } from '../../features/clauses.ts';
import { features } from '../../features/index.ts';
import { isHeld, vipStatus } from '../../features/network/status.ts';
import { poolHealth } from '../../features/relayd/health.ts';
import { poolsThatServed } from '../../features/relayd/served-pools.ts';
import {
  type GatewaySession,
  HERE,
  notChecked,
  type Outcomes,
  passUnless,
  type Verdict,
  type VerifiedPart,
} from '../../features/verdict.ts';
import { merge } from '../../inventory/learnt/merge.ts';
import type { Cluster, Inventory } from '../../inventory/schema.ts';
import { buildTopology } from '../../inventory/topology/topology.ts';
import { interfaces } from '../../openbsd/ifconfig.ts';
import type { OptionalSession } from '../gateways/links.ts';
import { sharedState } from '../gateways/sync-record.ts';
import { balancingOutcomes } from './balancing.ts';
import { configuredOn, lacksRule, type Observation, observedFacts, tableFacts } from './observation.ts';
import { foreignOutcomes, outsideOutcomes, type Target } from './outside.ts';
import { pathOutcomes } from './path.ts';

export interface VerifyOptions {
  /** A cluster's name. Unset means all of them, and the services. */
  only?: string | undefined;
  /** The resolvers that users have. Unset leaves out all checks from this machine. */
  servers?: string[] | undefined;
}

function observe(
  { session: { gateway, facts }, topology }: GatewaySession,
  cluster: Cluster | undefined,
): Observation {
  const pools = topology.pools.filter((pool) =>
    pool.kind === 'service' ? !cluster : pool.cluster === cluster?.name,
  );
  return {
    gateway,
    facts,
    topology,
    cluster,
    pools: poolHealth(pools, facts, facts.get(poolsThatServed)),
    configured: configuredOn(facts),
  };
}

/** Each pool on the gateway that holds its VIP, or failing that the first. */
function targetsOf(observations: Observation[]): Target[] {
  return (observations[0]?.pools ?? []).map(({ address }, index) => {
    const holder = ({ topology, facts }: Observation) =>
      topology.vips.some((vip) => vip.address === address && isHeld(vipStatus(vip, facts.get(interfaces))));
    const observed = observations.find(holder) ?? observations[0]!;
    return { observed, pool: observed.pools[index]! };
  });
}

async function balancerParts(
  inventory: Inventory,
  gateways: GatewaySession[],
  cluster: Cluster | undefined,
  here: boolean,
) {
  if (cluster && !cluster.loadBalancer) {
    const outcomes: Outcomes = here ? await foreignOutcomes(cluster) : {};
    return [{ from: HERE, outcomes: { vips: notChecked('the load balancer is elsewhere'), ...outcomes } }];
  }
  const observations = gateways
    .map((gateway) => observe(gateway, cluster))
    .filter(({ pools }) => pools.length > 0);
  const inside = observations.map((observed): VerifiedPart => {
    const peers = observations.filter((other) => other !== observed);
    const path = pathOutcomes(observed, peers, gateways.length < inventory.gateways.length);
    return { from: observed.gateway, outcomes: { ...path, ...(cluster && balancingOutcomes(observed)) } };
  });
  return here
    ? [...inside, { from: HERE, outcomes: await outsideOutcomes(targetsOf(observations)) }]
    : inside;
}

const requirements = [CLAUSES, ...features.map(({ clauses = {} }) => clauses)].flatMap(
  Object.entries<string>,
);

function verdictsOf(parts: VerifiedPart[], cluster?: Cluster): Verdict[] {
  return requirements.flatMap(([clause, requirement]) =>
    parts.flatMap(({ from, outcomes, resolver }) => {
      const outcome = outcomes[clause];
      return outcome ? { cluster: cluster?.name, clause, requirement, from, resolver, ...outcome } : [];
    }),
  );
}

async function readGateways(links: OptionalSession[], listed: Inventory) {
  await Promise.all(links.map((link) => link.read(observedFacts)));
  const sessions = links.flatMap(({ session }) => session ?? []);
  await awaitHandover(sessions);
  await Promise.all(sessions.map((session) => session.gather(tableFacts(session.facts))));
  const { inventory } = merge(listed, sharedState(sessions)?.clusters ?? {});
  const gateways = sessions.map((session) => ({
    session,
    topology: buildTopology(inventory, session.gateway),
  }));
  return { inventory, gateways };
}

/** Verifies against the inventory file, because that is what the cluster needs, whether or not it is applied. */
export async function verify(
  links: OptionalSession[],
  listed: Inventory,
  { only, servers }: VerifyOptions,
): Promise<Verdict[]> {
  let { inventory, gateways } = await readGateways(links, listed);
  const lagging = ({ session: { facts }, topology }: GatewaySession) =>
    poolHealth(topology.pools, facts).some((pool) => lacksRule(pool, facts));
  if (gateways.some(lagging)) {
    await sleep((listed.healthChecks.interval + 1) * 1000);
    ({ inventory, gateways } = await readGateways(links, listed));
  }

  const lost = links.flatMap(({ gateway, session, problems }) =>
    session ? [] : { from: gateway.name, outcomes: { gateway: passUnless(problems) } },
  );
  const subjects = [...inventory.clusters, undefined].filter((cluster) => !only || cluster?.name === only);
  const reports = subjects.map(async (cluster) => {
    const parts = await Promise.all([
      balancerParts(inventory, gateways, cluster, servers !== undefined),
      ...features.flatMap((feature) => feature.verify?.({ inventory, gateways, cluster, servers }) ?? []),
    ]);
    return verdictsOf(parts.flat(), cluster);
  });
  return [...(await Promise.all(reports)).flat(), ...verdictsOf(lost)];
}
