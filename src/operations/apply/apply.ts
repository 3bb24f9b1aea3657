// The plan that takes the gateways to an inventory.
import { resourceId, type Task, writtenFile } from '../../engine/modules/task.ts';
import { withoutIdleHandlers } from '../../engine/plan/handlers.ts';
import type { GatewayPlan } from '../../engine/plan/plan.ts';
import type { Session } from '../../engine/plan/session.ts';
import { pendingRun } from '../../engine/plan/store.ts';
import { factsOf } from '../../engine/plan/tasks.ts';
import { heldAddresses, peerOf } from '../../features/carp/election.ts';
import { awaitHandover } from '../../features/carp/handover.ts';
import { planPaired } from '../../features/carp/plan.ts';
import { carpVariables, vipsToHold } from '../../features/carp/variables.ts';
import type { PairMember } from '../../features/context.ts';
import { healthFacts } from '../../features/relayd/health.ts';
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
import { effectsOf } from '../review/effects.ts';
import { findOutages } from './outage.ts';
import { ownershipOf, refuseClashWithStaying, refuseDroppedBuiltIn } from './ownership.ts';
import { offlineTasks, type Play, tasksFor } from './play.ts';
import { laterFacts, preflight, topologyFacts } from './preflight.ts';
import { type SecretsAtHand, secretsFor } from './secrets.ts';
import { surveyFacts } from './survey.ts';
import { stateAfter } from './sync-state.ts';
import { unusedVars } from './unused-vars.ts';

export interface Desired extends SecretsAtHand {
  inventory: Inventory;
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

type ConnectedMember = PairMember & { session: Session };

const carpLladdr = (vhid: number) => `00:00:5e:00:01:${vhid.toString(16).padStart(2, '0')}`;

/** One round trip. The tasks for a stock gateway ask nearly all that those for this one will. */
async function readMember(
  session: Session,
  { inventory, play }: Desired,
  { repair, adopt }: ApplyOptions,
): Promise<ConnectedMember> {
  const topology = buildTopology(inventory, session.gateway);
  const ahead = () =>
    [
      ...topologyFacts(topology),
      ...factsOf(withoutIdleHandlers(offlineTasks(play, inventory, topology))),
    ].filter(({ command }) => !surveyFacts.some((fact) => fact.command === command));
  await Promise.all([
    readGateway(session, surveyFacts, repair, adopt && !play.partial),
    session.readAhead(ahead),
  ]);
  const { tasks } = session.state.manifest;
  return { session, topology, tasks, interfaces: session.facts.get(interfaces) };
}

const withTopologies = (members: ConnectedMember[], inventory: Inventory) =>
  members.map((member) => ({ ...member, topology: buildTopology(inventory, member.session.gateway) }));

const withHeldVips = (member: ConnectedMember) => ({ ...member.topology, vips: vipsToHold(member) });

const gatherLater = (member: ConnectedMember) =>
  member.session.gather(laterFacts(withHeldVips(member), member.session.facts));

function runPreflight(
  member: ConnectedMember,
  members: ConnectedMember[],
  inventory: Inventory,
  options: ApplyOptions,
) {
  const { session } = member;
  return preflight(withHeldVips(member), session.facts, {
    adopt: options.adopt ?? false,
    ours: heldAddresses(session),
    peerLladdrs: [
      ...members
        .filter((other) => other !== member)
        .flatMap((other) => other.interfaces.flatMap(({ lladdr }) => lladdr ?? [])),
      // Under --limit the peer is known only by the addresses that its carp interfaces would have.
      ...(members.length > 1
        ? []
        : carpVariables(inventory, member, members).interfaces.map(({ vhid }) => carpLladdr(vhid))),
    ],
    carp: inventory.gateways.length > 1 ? inventory.carp : undefined,
    health: inventory.healthChecks,
    tasks: member.tasks,
  });
}

/** What sync has learnt gives way to the owner's configuration, as it does to the inventory. */
function withLearnt(members: ConnectedMember[], { inventory, sync }: Desired, options: ApplyOptions): Merged {
  const causes = (candidate: Inventory) =>
    withTopologies(members, candidate).flatMap((member, _, all) =>
      runPreflight(member, all, candidate, options).problems.map(({ cause }) => cause),
    );
  let own: string[] | undefined;
  return merge(inventory, sync?.clusters ?? {}, (candidate) =>
    causes(candidate).find((cause) => !(own ??= causes(inventory)).includes(cause)),
  );
}

async function passPreflight(
  member: ConnectedMember,
  members: ConnectedMember[],
  inventory: Inventory,
  options: ApplyOptions,
) {
  await gatherLater(member);
  const { problems, ...found } = runPreflight(member, members, inventory, options);
  if (problems.length > 0) throw new Refusal(problems);
  return found;
}

/** Returns the outages that are only pointed out. */
async function refuseOutages(
  { session, topology }: ConnectedMember,
  { force }: ApplyOptions,
): Promise<string[]> {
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
  member: ConnectedMember,
  members: ConnectedMember[],
  desired: Desired,
  merged: Merged,
  options: ApplyOptions,
): Promise<GatewayPlan> {
  const { session, topology } = member;
  const { inventory, play } = desired;
  const { tasks: previous, ...manifest } = session.state.manifest;
  const applied = appliedInventory(session);
  if (!options.replace) refuseStranger(session, applied, inventory);
  const isEdited = applied !== undefined && !sameInventory(applied, inventory);
  // A change will be checked for outages, and the gateway can answer that while the plan is made.
  if (isEdited) await session.readAhead(() => healthFacts);

  const { owners, warnings } = await passPreflight(member, members, merged.inventory, options);
  const { tasks, variables, skipped } = tasksFor(play, merged.inventory, member, members, owners);
  const ownership = ownershipOf(play, session.state.manifest, skipped);
  const { removes, partial, playbookRoles } = ownership;
  if (!options.force && !options.inspect) refuseDroppedBuiltIn(session.gateway, play, previous, ownership);
  refuseClashWithStaying(
    session.gateway,
    tasks,
    previous.filter((task) => !removes(task)),
  );
  const { secrets, uncompared } = secretsFor(session, tasks, inventory, desired);
  const recorded = partial ? (applied ?? inventory) : inventory;
  const followsRecorded = !partial || !isEdited;
  const sync = stateAfter(desired.sync, {
    recorded,
    followsRecorded,
    play: { ...play, partial },
    clusters: merged.clusters,
  });
  const upgrading = applied && manifest.release !== RELEASE && manifest.release;
  if (upgrading) refuseHalfUpgrade(session.gateway, upgrading, skipped, previous);
  const purpose = options.inspect ? 'inspect' : partial ? 'part' : 'apply';
  const plan = await planPaired(session, purpose, {
    goal: { tasks, variables, previous, removes },
    context: {
      secrets,
      addresses: [...heldAddresses(session), ...topology.vips.map(({ address }) => address)],
      peer: peerOf(
        session,
        members.map((each) => each.session),
      ),
      forcePf: options.forcePf,
    },
    manifest: { ...manifest, release: RELEASE, inventory: recorded, playbookRoles, sync },
    record: !applied || ownership.changed || (isEdited && !partial) || !sameJson(manifest.sync, sync),
  });

  plan.warnings.push(...uncompared);
  const pending = session.facts.get(pendingRun);
  if (pending)
    plan.warnings.push(`${session.gateway}: run ${pending.id} has not ended, so this plan may not hold`);
  if (plan.changed && upgrading)
    plan.warnings.push(
      `${session.gateway}: this also takes it from release ${upgrading} to ${RELEASE}; see CHANGELOG.md`,
    );
  if (plan.changed) plan.warnings.unshift(...warnings, ...(await refuseOutages(member, options)));
  if (!options.inspect) plan.effects = effectsOf(session, plan, owners, merged.inventory);
  return plan;
}

export async function planApply(
  sessions: Session[],
  desired: Desired,
  options: ApplyOptions,
): Promise<GatewayPlan[]> {
  const seen = await forEachGateway(sessions, (session) => readMember(session, desired, options));
  await awaitHandover(sessions);
  await refuseDropped(sessions, desired.inventory, options.reach, options.forget);
  const wanted = { ...desired, sync: desired.sync ?? sharedState(sessions) };
  // What was learnt is put to the preflight too.
  if (wanted.sync) await forEachGateway(seen, gatherLater);
  const merged = withLearnt(seen, wanted, options);
  const members = withTopologies(seen, merged.inventory);
  const plans = await forEachGateway(members, (member) => planOne(member, members, wanted, merged, options));
  plans[0]?.warnings.push(...merged.warnings, ...unusedVars(desired.play, desired.inventory));
  return plans;
}
