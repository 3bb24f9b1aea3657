// The plan that takes the gateways to an inventory.
import { resourceId, type Task, writtenFile } from '../../engine/modules/task.ts';
import type { Secrets } from '../../engine/plan/manifest.ts';
import type { GatewayPlan } from '../../engine/plan/plan.ts';
import type { Session } from '../../engine/plan/session.ts';
import { pendingRun } from '../../engine/plan/store.ts';
import { factsOf } from '../../engine/plan/tasks.ts';
import { heldAddresses, peerOf } from '../../features/carp/election.ts';
import { planPaired } from '../../features/carp/plan.ts';
import { carpVariables, type PairMember, vipsToHold } from '../../features/carp/variables.ts';
import { preflight, probeFacts } from '../../features/preflight.ts';
import { surveyFacts } from '../../features/survey.ts';
import { merge, type Merged } from '../../inventory/learnt/merge.ts';
import type { SyncState } from '../../inventory/learnt/state.ts';
import type { Inventory } from '../../inventory/schema.ts';
import { buildTopology } from '../../inventory/topology/topology.ts';
import { Refusal } from '../../lib/errors.ts';
import { RELEASE } from '../../lib/release.ts';
import { interfaces } from '../../openbsd/ifconfig.ts';
import {
  appliedInventory,
  refuseDropped,
  refuseStranger,
  sameInventory,
  sameJson,
} from '../gateways/applied.ts';
import { type Connector, forEachGateway, readGateway } from '../gateways/sessions.ts';
import { sharedState } from '../gateways/sync-record.ts';
import { findOutages } from './outage.ts';
import { offlineTasks, type Play, tasksFor } from './play.ts';
import { stateAfter } from './sync-state.ts';

export interface Desired {
  inventory: Inventory;
  secrets: Secrets;
  play: Play;
  /** By default, what the gateways remember. */
  sync?: SyncState | undefined;
}

export interface ApplyOptions {
  reach: Connector;
  /** Finish the restore of a run that died. Only a command that may change the gateway does. */
  repair?: boolean;
  adopt?: boolean | undefined;
  replace?: boolean | undefined;
  forget?: string | undefined;
  forcePf?: boolean | undefined;
  /** An outage is meant. */
  force?: boolean | undefined;
  /** The plan is only to show drift. */
  inspect?: boolean;
}

type Seen = PairMember & { session: Session };

const carpLladdr = (vhid: number) => `00:00:5e:00:01:${vhid.toString(16).padStart(2, '0')}`;

/** One round trip. The tasks for a stock gateway ask nearly all that those for this one will. */
async function look(
  session: Session,
  { inventory, play }: Desired,
  { repair, adopt }: ApplyOptions,
): Promise<Seen> {
  const topology = buildTopology(inventory, session.gateway);
  await readGateway(
    session,
    [...surveyFacts, ...factsOf(offlineTasks(play, inventory, topology))],
    repair,
    adopt && !play.partial,
  );
  const { tasks } = session.state.manifest;
  return { session, topology, tasks, interfaces: session.facts.get(interfaces) };
}

const serving = (sides: Seen[], inventory: Inventory) =>
  sides.map((side) => ({ ...side, topology: buildTopology(inventory, side.session.gateway) }));

const withHeldVips = (side: Seen) => ({ ...side.topology, vips: vipsToHold(side) });

function judge(side: Seen, sides: Seen[], inventory: Inventory, options: ApplyOptions) {
  const { session } = side;
  return preflight(withHeldVips(side), session.facts, {
    adopt: options.adopt ?? false,
    ours: heldAddresses(session),
    peerLladdrs: [
      ...sides
        .filter((other) => other !== side)
        .flatMap((other) => other.interfaces.flatMap(({ lladdr }) => lladdr ?? [])),
      // Under --limit the peer is known only by the addresses that its carp interfaces would have.
      ...(sides.length > 1
        ? []
        : carpVariables(inventory, side, sides).interfaces.map(({ vhid }) => carpLladdr(vhid))),
    ],
    carp: inventory.gateways.length > 1 ? inventory.carp : undefined,
    health: inventory.healthChecks,
  });
}

/** What sync has learnt gives way to the owner's configuration, as it does to the inventory. */
function withLearnt(sides: Seen[], { inventory, sync }: Desired, options: ApplyOptions): Merged {
  const causes = (candidate: Inventory) =>
    serving(sides, candidate).flatMap((side, _, all) =>
      judge(side, all, candidate, options).problems.map(({ cause }) => cause),
    );
  let own: string[] | undefined;
  return merge(inventory, sync?.clusters ?? {}, (candidate) =>
    causes(candidate).find((cause) => !(own ??= causes(inventory)).includes(cause)),
  );
}

async function inspect(side: Seen, sides: Seen[], inventory: Inventory, options: ApplyOptions) {
  await side.session.gather(probeFacts(withHeldVips(side), side.session.facts));
  const { problems, ...found } = judge(side, sides, inventory, options);
  if (problems.length > 0) throw new Refusal(problems);
  return found;
}

/** Returns the outages that are only pointed out. */
async function refuseOutages({ session, topology }: Seen, { force }: ApplyOptions): Promise<string[]> {
  const outages = await findOutages(session, topology.pools);
  const refused = force ? [] : outages.filter(({ vital }) => vital);
  if (refused.length > 0) throw new Refusal(refused.map(({ vital, ...problem }) => problem));
  return outages.map(({ place, cause }) => `${place}: ${cause}`);
}

/** The files of one release need not work with those of another. */
function refuseHalfUpgrade(gateway: string, release: string, skipped: Task[], previous: Task[]): void {
  const stored = new Map(previous.map((task) => [resourceId(task), task.params]));
  if (skipped.filter(writtenFile).every((task) => sameJson(task.params, stored.get(resourceId(task)))))
    return;
  throw new Refusal({
    place: gateway,
    cause: `it was set up by release ${release}, and --tags would bring only a part of it to ${RELEASE}`,
    fix: 'apply once without --tags',
  });
}

async function planOne(
  side: Seen,
  sides: Seen[],
  desired: Desired,
  merged: Merged,
  options: ApplyOptions,
): Promise<GatewayPlan> {
  const { session, topology } = side;
  const { inventory, play, secrets } = desired;
  const { tasks: previous, ...manifest } = session.state.manifest;
  const applied = appliedInventory(session);
  if (!options.replace) refuseStranger(session, applied, inventory);

  const { site, warnings } = await inspect(side, sides, merged.inventory, options);
  const removes = ({ role }: Task) => !play.partial && play.roles.some(({ name }) => name === role);
  const recorded = play.partial ? (applied ?? inventory) : inventory;
  const followsRecorded = sameInventory(recorded, inventory);
  const sync = stateAfter(desired.sync, { recorded, followsRecorded, play, clusters: merged.clusters });
  const { tasks, variables, skipped } = tasksFor(play, merged.inventory, side, sides, site);
  const upgrading = applied && manifest.release !== RELEASE && manifest.release;
  if (upgrading) refuseHalfUpgrade(session.gateway, upgrading, skipped, previous);
  const purpose = options.inspect ? 'inspect' : play.tags ? 'part' : 'apply';
  const plan = await planPaired(session, purpose, {
    goal: { tasks, variables, previous, removes },
    context: {
      secrets,
      addresses: [...heldAddresses(session), ...topology.vips.map(({ address }) => address)],
      peer: peerOf(
        session,
        sides.map((each) => each.session),
      ),
      forcePf: options.forcePf,
    },
    manifest: { ...manifest, release: RELEASE, inventory: recorded, sync },
    record: !applied || !sameInventory(applied, recorded) || !sameJson(manifest.sync, sync),
  });

  const pending = session.facts.get(pendingRun);
  if (pending)
    plan.warnings.push(`${session.gateway}: run ${pending.id} has not ended, so this plan may not hold`);
  if (plan.changed && upgrading)
    plan.warnings.push(
      `${session.gateway}: this also takes it from release ${upgrading} to ${RELEASE}; see CHANGELOG.md`,
    );
  if (plan.changed) plan.warnings.unshift(...warnings, ...(await refuseOutages(side, options)));
  return plan;
}

export async function planApply(
  sessions: Session[],
  desired: Desired,
  options: ApplyOptions,
): Promise<GatewayPlan[]> {
  const seen = await forEachGateway(sessions, (session) => look(session, desired, options));
  await refuseDropped(sessions, desired.inventory, options.reach, options.forget);
  const wanted = { ...desired, sync: desired.sync ?? sharedState(sessions) };
  const merged = withLearnt(seen, wanted, options);
  const sides = serving(seen, merged.inventory);
  const plans = await forEachGateway(sides, (side) => planOne(side, sides, wanted, merged, options));
  plans[0]?.warnings.push(...merged.warnings);
  return plans;
}
