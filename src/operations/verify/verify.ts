// Sets every clause against each gateway, and against what this machine finds.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster, Inventory } from '../../inventory/schema.ts';
import { interfaces } from '../../openbsd/ifconfig.ts';

import { holds, vipStatus } from '../status/gateway.ts';
import { poolHealth } from '../../features/relayd/health.ts';
import { poolsThatServed } from '../../features/relayd/served-pools.ts';
import type { Link } from '../gateways/links.ts';
import { merge } from '../../inventory/learnt/merge.ts';
import { sharedState } from '../../inventory/learnt/state.ts';
import { buildTopology } from '../../inventory/topology/topology.ts';
import type { Topology } from '../../inventory/topology/types.ts';
import type { Session } from '../../engine/plan/session.ts';
import { balancingOutcomes } from './balancing.ts';
import { type ClauseId, CLAUSES } from './clauses.ts';
import { type Asked, askHere, askOnGateway, resolversReachable } from './dns.ts';
import { clusterNames, otherNames } from './names.ts';
import { foreignOutcomes, outsideOutcomes, type Target } from './outside.ts';
import { pathOutcomes } from './path.ts';

import { configuredOn, lacksRule, type Scene, sceneFacts, tableFacts } from './observation.ts';
import { judge, notChecked, type Outcomes, type Verdict } from './types.ts';

const HERE = 'here';

export interface VerifyOptions {
  /** A cluster's name. Unset means all of them, and the services. */
  only?: string | undefined;
  /** The resolvers that users have. Unset leaves out all checks from this machine. */
  servers?: string[] | undefined;
}

interface Side {
  session: Session;
  topology: Topology;
}

interface Part extends Asked {
  from: string;
}

function sceneOf({ session: { gateway, facts }, topology }: Side, cluster: Cluster | undefined): Scene {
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
function targetsOf(scenes: Scene[]): Target[] {
  return (scenes[0]?.pools ?? []).map(({ address }, index) => {
    const holder = ({ topology, facts }: Scene) =>
      topology.vips.some((vip) => vip.address === address && holds(vipStatus(vip, facts.get(interfaces))));
    const scene = scenes.find(holder) ?? scenes[0]!;
    return { scene, pool: scene.pools[index]! };
  });
}

async function balancerParts(
  inventory: Inventory,
  sides: Side[],
  cluster: Cluster | undefined,
  here: boolean,
) {
  if (cluster && !cluster.loadBalancer) {
    const outcomes: Outcomes = here ? await foreignOutcomes(cluster) : {};
    return [{ from: HERE, outcomes: { vips: notChecked('the load balancer is elsewhere'), ...outcomes } }];
  }
  const scenes = sides.map((side) => sceneOf(side, cluster)).filter(({ pools }) => pools.length > 0);
  const inside = scenes.map((scene): Part => {
    const peers = scenes.filter((other) => other !== scene);
    const path = pathOutcomes(scene, peers, sides.length < inventory.gateways.length);
    return { from: scene.gateway, outcomes: { ...path, ...(cluster && balancingOutcomes(scene)) } };
  });
  return here ? [...inside, { from: HERE, outcomes: await outsideOutcomes(targetsOf(scenes)) }] : inside;
}

async function nameParts(
  inventory: Inventory,
  sides: Side[],
  cluster: Cluster | undefined,
  servers?: string[],
) {
  const names = cluster ? clusterNames(cluster) : otherNames(inventory);
  const ours = inventory.dns.enabled && (cluster?.dns ?? true);
  if (!names[0] || (!cluster && !ours)) return [];
  const topologies = sides.map(({ topology }) => topology);
  const listen = inventory.gateways.flatMap(({ name }) => buildTopology(inventory, name).dns.listen);
  const parts: Promise<Part>[] = sides.map(async ({ session, topology }) => ({
    from: session.gateway,
    ...(await askOnGateway(session, topology, names, ours)),
  }));
  if (servers)
    parts.push(
      askHere(servers, names, ours ? listen : undefined).then((asked) => ({ from: HERE, ...asked })),
    );
  if (servers && ours && cluster && sides.length > 0)
    parts.push(
      resolversReachable(topologies, names[0]).then((outcome) => ({
        from: HERE,
        outcomes: { 'dns-reachable': outcome },
      })),
    );
  return Promise.all(parts);
}

function verdictsOf(parts: Part[], cluster?: Cluster): Verdict[] {
  return (Object.keys(CLAUSES) as ClauseId[]).flatMap((clause) =>
    parts.flatMap(({ from, outcomes, resolver }) => {
      const outcome = outcomes[clause];
      return outcome
        ? { cluster: cluster?.name, clause, requirement: CLAUSES[clause], from, resolver, ...outcome }
        : [];
    }),
  );
}

async function look(links: Link[], listed: Inventory) {
  await Promise.all(links.map((link) => link.read(sceneFacts)));
  const sessions = links.flatMap(({ session }) => session ?? []);
  await Promise.all(sessions.map((session) => session.gather(tableFacts(session.facts))));
  const { inventory } = merge(listed, sharedState(sessions)?.clusters ?? {});
  const sides = sessions.map((session) => ({ session, topology: buildTopology(inventory, session.gateway) }));
  return { inventory, sides };
}

/** Against the inventory as its file has it: that is what the cluster needs, applied or not. */
export async function verify(
  links: Link[],
  listed: Inventory,
  { only, servers }: VerifyOptions,
): Promise<Verdict[]> {
  let { inventory, sides } = await look(links, listed);
  const lagging = ({ session: { facts }, topology }: Side) =>
    poolHealth(topology.pools, facts).some((pool) => lacksRule(pool, facts));
  if (sides.some(lagging)) {
    await sleep((listed.healthChecks.interval + 1) * 1000);
    ({ inventory, sides } = await look(links, listed));
  }

  const lost = links.flatMap(({ gateway, session, problems }) =>
    session ? [] : { from: gateway.name, outcomes: { gateway: judge(problems) } },
  );
  const subjects = [...inventory.clusters, undefined].filter((cluster) => !only || cluster?.name === only);
  const reports = subjects.map(async (cluster) => {
    const parts = await Promise.all([
      balancerParts(inventory, sides, cluster, servers !== undefined),
      nameParts(inventory, sides, cluster, servers),
    ]);
    return verdictsOf(parts.flat(), cluster);
  });
  return [...(await Promise.all(reports)).flat(), ...verdictsOf(lost)];
}
