// Reads the status of all the gateways once.
import type { Session } from '../../engine/plan/session.ts';
import { awaitHandover } from '../../features/carp/handover.ts';
import { isHeld } from '../../features/network/status.ts';
import { type GatewayStatus, type PoolHealth, when } from '../../features/status.ts';
import type { Cluster, Inventory } from '../../inventory/schema.ts';
import { bootstrapOf, domainOf, present } from '../../inventory/topology/hosts.ts';
import type { Problem } from '../../lib/errors.ts';
import type { Play } from '../apply/play.ts';
import { appliedInventory } from '../gateways/applied.ts';
import { differences } from '../gateways/edits.ts';
import { type OptionalSession, problemsOf } from '../gateways/links.ts';
import type { Connector } from '../gateways/sessions.ts';
import { certificateFindings, gatewayFindings, merge, pairFindings } from './findings.ts';
import { blankStatus, gatewayStatus, statusFacts } from './gateway.ts';
import { phaseOf, PHASES } from './phase.ts';
import { poolFindings } from './pool-findings.ts';
import { disagreement, driftOf, servedBy } from './served.ts';
import type { ClusterStatus, Status } from './types.ts';

export interface StatusRequest {
  /** The inventory as its file has it now, applied or not. */
  inventory: Inventory;
  play: Play;
  reach: Connector;
}

/** Each pool as the gateway that holds its VIP sees it, or failing that any other. */
function livePools(gateways: GatewayStatus[]): PoolHealth[] {
  const pools = new Map<string, PoolHealth>();
  for (const gateway of gateways) {
    const held = gateway.vips.filter(isHeld).map(({ address }) => address);
    for (const pool of gateway.pools)
      if (!pools.has(pool.name) || held.includes(pool.address)) pools.set(pool.name, pool);
  }
  // A gateway that has just replaced a dead one has seen nothing yet, but its peer has.
  const served = gateways.flatMap((gateway) => gateway.pools).filter(({ hasServed }) => hasServed);
  return [...pools.values()].map((pool) => ({
    ...pool,
    hasServed: served.some(({ name }) => name === pool.name),
  }));
}

function clusterStatus(cluster: Cluster, pools: PoolHealth[]): ClusterStatus {
  const phase = phaseOf(cluster, pools);
  const hosts = [...cluster.nodes, ...bootstrapOf(cluster).map((host) => ({ ...host, role: 'bootstrap' }))];
  return {
    name: cluster.name,
    domain: domainOf(cluster),
    phase,
    summary: PHASES[phase],
    nodes: hosts.map(({ name, address, role, drained }) => ({ name, address, role, drained })),
    shards: cluster.shards.map(({ name, domain, vip, vip6 }) => ({ name, domain, vips: present(vip, vip6) })),
  };
}

/** Fills in `drift`. Returns the problems that would make an apply refuse, which count as faults. */
async function addDrift(
  gateways: GatewayStatus[],
  sessions: Session[],
  request: StatusRequest,
): Promise<Problem[]> {
  if (gateways.some(({ pendingRun }) => pendingRun)) return [];
  try {
    const drift = await driftOf(sessions, request.play, request.reach);
    for (const gateway of gateways) Object.assign(gateway, drift.get(gateway.name));
    return [];
  } catch (error) {
    return problemsOf(error);
  }
}

function observe(link: OptionalSession) {
  const { session } = link;
  try {
    const served = session && servedBy(session);
    if (session) return { session, served, status: gatewayStatus(session, served) };
  } catch (error) {
    link.drop(error);
  }
  const { name } = link.gateway;
  const file = link.problems.find(({ place }) => place?.startsWith(`${name}:/`))?.place?.split(':')[1];
  return { status: { ...blankStatus(name, false), unusableFile: file } };
}

export async function readStatus(links: OptionalSession[], request: StatusRequest): Promise<Status> {
  await Promise.all(links.map((link) => link.read(statusFacts)));
  await awaitHandover(links.flatMap(({ session }) => session ?? []));
  const now = new Date();
  const seen = links.map(observe);
  const gateways = seen.map(({ status }): GatewayStatus => status);
  const sessions = seen.flatMap(({ session, served }) => (served ? session : []));
  const obstacles = await addDrift(gateways, sessions, request);

  const { clusters, gateways: listed } =
    seen.find(({ served }) => served)?.served?.inventory ?? request.inventory;
  const pools = livePools(gateways);
  const phases = clusters.map((cluster) => clusterStatus(cluster, pools));
  const edits = sessions.flatMap((session) => differences(appliedInventory(session)!, request.inventory));
  const pendingEdits = [...new Set(edits.map(({ text }) => text))];
  const settled = !gateways.some(({ pendingRun }) => pendingRun);
  const apart = settled ? disagreement(sessions) : [];

  const findings = merge([
    {
      faults: links.flatMap(({ gateway, problems }) =>
        problems.map((one) => ({ place: gateway.name, ...one })),
      ),
    },
    { warnings: links.flatMap(({ session }) => [...(session?.notices ?? [])].map((cause) => ({ cause }))) },
    ...gateways.map(gatewayFindings),
    { faults: obstacles },
    { faults: listed.length > 1 && settled ? pairFindings(gateways, sessions.length === listed.length) : [] },
    {
      faults: when(apart.length, {
        cause: `${sessions.map(({ gateway }) => gateway).join(' and ')} were given different inventories`,
        detail: apart.join('\n'),
        fix: 'run "ocpgw-provision apply" on both',
      }),
    },
    ...pools.map((pool) => {
      const index = clusters.findIndex(({ name }) => name === pool.cluster);
      return poolFindings(pool, clusters[index], phases[index]?.phase);
    }),
    ...gateways.flatMap(({ certificates }) => certificates.map((one) => certificateFindings(one, now))),
    {
      warnings: when(pendingEdits.length, {
        cause: 'the inventory has edits that are not applied',
        detail: pendingEdits.join('\n'),
        fix: 'see "ocpgw-provision plan"',
      }),
    },
  ]);
  const [faults, warnings] = [distinct(findings.faults), distinct(findings.warnings)];
  const time = now.toISOString().replace(/\.\d+/, '');
  return { ok: faults.length === 0, time, faults, warnings, clusters: phases, pools, gateways, pendingEdits };
}

/** A problem that several gateways or pools share is listed once, with all their names. */
function distinct(problems: Problem[]): Problem[] {
  const key = ({ cause, detail, fix }: Problem) => JSON.stringify([cause, detail, fix]);
  return [...new Map(problems.map((problem) => [key(problem), problem]))].map(([news, problem]) => {
    const places = problems.flatMap((other) => (key(other) === news && other.place) || []);
    return { ...problem, place: [...new Set(places)].join(', ') || undefined };
  });
}
