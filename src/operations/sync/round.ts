// One round of sync, up to the plan: read the gateways, read the clusters, and see what must change.
import { type GatewayPlan, sessionOf } from '../../engine/plan/plan.ts';
import type { Session } from '../../engine/plan/session.ts';
import { snapshots } from '../../engine/plan/store.ts';
import { heldAddresses } from '../../features/carp/election.ts';
import { addressesInUse } from '../../inventory/learnt/limits.ts';
import { merge } from '../../inventory/learnt/merge.ts';
import { learntFrom, type SyncState, withIdentities } from '../../inventory/learnt/state.ts';
import { besideInventory } from '../../inventory/read.ts';
import type { Cluster, Inventory } from '../../inventory/schema.ts';
import { domainOf } from '../../inventory/topology/hosts.ts';
import { type Problem, Refusal } from '../../lib/errors.ts';
import { interfaces } from '../../openbsd/ifconfig.ts';
import { answering } from '../../openbsd/neighbours.ts';
import { planApply } from '../apply/apply.ts';
import { surveyFacts } from '../apply/survey.ts';
import { sameJson } from '../gateways/applied.ts';
import { type Connector, forEachGateway, readGateway } from '../gateways/sessions.ts';
import { parseState, sharedState, syncStateOf } from '../gateways/sync-record.ts';
import { managerOf } from './abandoned.ts';
import { type Announcement, announcements } from './announce.ts';
import { Api } from './api.ts';
import { baseOf, ownRoleWarnings } from './base.ts';
import { identify } from './identity.ts';
import type { Probe } from './learn/addresses.ts';
import { learn } from './learn/cluster.ts';
import { type Listing, readCluster, type Skip } from './reading.ts';

export interface RoundOptions {
  /** The inventory file, which says how to reach the gateways and the clusters. The playbook lies beside it. */
  path: string;
  local: Inventory;
  reach: Connector;
  limit?: string | undefined;
  resume?: boolean | undefined;
  /** The cluster whose API is to be taken as it is, and pinned anew. */
  trust?: string | undefined;
  dryRun?: boolean | undefined;
  force?: boolean | undefined;
  forcePf?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

export interface Round {
  /** None if the gateways have it all. */
  plans: GatewayPlan[];
  /** To be made once the plans have been confirmed. */
  announcements: Announcement[];
  listings: Listing[];
  warnings: string[];
  /** Of the clusters that could not be read. What was learnt from them stays. */
  problems: Problem[];
}

class Paused extends Refusal {
  constructor() {
    super({
      cause: 'sync is paused, as there has been a rollback',
      fix: 'run "ocpgw-provision sync --resume"',
    });
  }
}

const CARP_LLADDR = '00:00:5e:00:01:';

export function apiOf(
  { name, sync }: Cluster,
  { path, local, signal }: Pick<RoundOptions, 'path' | 'local' | 'signal'>,
): Api {
  const { kubeconfig, context } = local.clusters.find((cluster) => cluster.name === name)?.sync ?? sync ?? {};
  return new Api(kubeconfig && besideInventory(path, kubeconfig), context, signal);
}

function refuseUnknownTrust({ clusters }: Inventory, trust: string | undefined): void {
  const names = clusters.filter(({ sync }) => sync).map(({ name }) => name);
  if (trust === undefined || names.includes(trust)) return;
  throw new Refusal({
    cause: `sync follows no cluster "${trust}"`,
    fix: `give --trust one of: ${names.join(', ')}`,
  });
}

function takenAddresses(sessions: Session[], inventory: Inventory): Set<string> {
  const owners = sessions.flatMap((session) => {
    const ours = heldAddresses(session);
    const all = session.facts
      .get(interfaces)
      .flatMap(({ addresses }) => addresses.map(({ address }) => address));
    return all.filter((address) => !ours.includes(address));
  });
  return new Set([...addressesInUse(inventory), ...owners]);
}

function prober(sessions: Session[], { gateways }: Inventory): Probe {
  const held = sessions.flatMap(heldAddresses);
  // Under --limit the peer may hold an address already.
  const isPeer = (lladdr: string) => sessions.length < gateways.length && lladdr.startsWith(CARP_LLADDR);
  return async (addresses) => {
    const unknown = addresses.filter((address) => !held.includes(address));
    if (unknown.length === 0) return [];
    const fact = answering(unknown);
    await Promise.all(sessions.map((session) => session.gather([fact])));
    const answers = sessions.flatMap(({ facts }) => Object.entries(facts.get(fact)));
    return answers.filter(([, lladdr]) => !isPeer(lladdr)).map(([address]) => address);
  };
}

async function readClusters(
  sessions: Session[],
  inventory: Inventory,
  state: SyncState,
  options: RoundOptions,
) {
  const warnings: string[] = [];
  const problems: Problem[] = [];
  const servers = new Map<string, string>();
  const manager = managerOf(inventory);
  const around = { manager, taken: takenAddresses(sessions, inventory), probe: prober(sessions, inventory) };

  async function read(cluster: Cluster) {
    const { name, sync } = cluster;
    if (!sync) return [];
    const skip: Skip = (source, why) => warnings.push(`${name}: skipping ${source}: ${why}`);
    try {
      const api = apiOf(cluster, options);
      if (servers.has(api.server)) {
        const cause = `its kubeconfig leads to ${api.server}, as that of ${servers.get(api.server)} does`;
        throw new Refusal({
          place: `cluster ${name}`,
          cause,
          fix: 'give each its own kubeconfig or context',
        });
      }
      servers.set(api.server, name);
      const pinned = state.identities?.[domainOf(cluster)] ?? [];
      const identity = await identify(api, cluster, pinned, options.trust === name);
      const reading = await readCluster(api, sync, skip);
      const others = Object.entries(state.clusters).filter(([other]) => other !== name);
      const learnt = await learn(reading, cluster, learntFrom(state.clusters, name), {
        ...around,
        others,
        skip,
      });
      const policy = sync.services && { ...sync.services, manager };
      return [{ name, domain: domainOf(cluster), identity, api, reading, learnt, policy }];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      problems.push(...error.problems);
      return [];
    }
  }
  return { clusters: (await Promise.all(inventory.clusters.map(read))).flat(), warnings, problems };
}

/** A sync that rollback can no longer reach leaves the history, or a hundred would push the applies out of it. */
function withShortHistory({ facts }: Session, plan: GatewayPlan): GatewayPlan {
  const kept = facts.get(snapshots).map(({ id }) => id);
  const history = plan.manifest.history.filter((id) => kept.includes(id));
  return { ...plan, manifest: { ...plan.manifest, history } };
}

export async function planRound(sessions: Session[], options: RoundOptions): Promise<Round> {
  const { reach, force, forcePf, dryRun } = options;
  await forEachGateway(sessions, (session) => readGateway(session, [...surveyFacts, snapshots], !dryRun));
  if (sharedState(sessions)?.paused && !options.resume && !dryRun) throw new Paused();
  const base = baseOf(sessions, options.limit !== undefined, options.path);
  refuseUnknownTrust(base.inventory, options.trust);
  const { clusters, warnings, problems } = await readClusters(sessions, base.inventory, base.sync, options);

  const asked = {
    ...base.sync.clusters,
    ...Object.fromEntries(clusters.map(({ name, learnt }) => [name, learnt])),
  };
  const pins = clusters.flatMap(({ domain, identity }) =>
    identity.length > 0 ? [[domain, identity] as const] : [],
  );
  const sync = withIdentities(
    { ...base.sync, paused: base.sync.paused && !options.resume, clusters: asked },
    { ...base.sync.identities, ...Object.fromEntries(pins) },
  );
  const isRecorded = (state: SyncState) => sessions.every((session) => sameJson(syncStateOf(session), state));
  const merged = merge(base.inventory, asked);
  let state = { ...sync, clusters: merged.clusters };
  let plans: GatewayPlan[] = [];
  if (!isRecorded(state)) {
    plans = await planApply(sessions, { ...base, sync: state }, { reach, force, forcePf });
    // The plan has also left out what clashes with the owner's configuration.
    state = parseState(plans[0]!.gateway, plans[0]!.manifest.sync)!;
  }
  const all = [
    ...(state.paused ? ['sync is paused; "ocpgw-provision sync --resume" would do this'] : []),
    ...warnings,
    ...merged.warnings,
    ...ownRoleWarnings(sessions[0]!, state, base.play),
    ...plans.flatMap((plan) => plan.warnings),
  ];
  return {
    plans: isRecorded(state)
      ? []
      : plans.map((plan) => withShortHistory(sessionOf(plan, sessions), { ...plan, warnings: [] })),
    announcements: clusters.flatMap(({ name, api, reading, policy }) =>
      policy
        ? announcements(
            api,
            reading.allServices ?? [],
            learntFrom(state.clusters, name).services ?? [],
            policy,
          )
        : [],
    ),
    listings: clusters.flatMap(({ reading }) => reading.listings),
    warnings: [...new Set(all)],
    problems,
  };
}

/** A run that only writes the manifest, as a resume may, is nothing for a rollback to stop at. */
export function intentOf(plans: GatewayPlan[]) {
  const acts = plans.some(({ tasks }) => tasks.some(({ changes }) => changes.length > 0));
  return { command: 'sync', unrecorded: !acts };
}
