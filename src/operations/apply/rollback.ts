// Plans toward an earlier manifest: that of a snapshot, or the empty one.
import { writtenFile } from '../../engine/modules/task.ts';
import {
  emptyManifest,
  type GatewayState,
  readManifest,
  readStoredSecrets,
} from '../../engine/plan/manifest.ts';
import type { GatewayPlan } from '../../engine/plan/plan.ts';
import type { Session } from '../../engine/plan/session.ts';
import {
  copyName,
  intact,
  MANIFEST,
  pendingRun,
  SECRETS,
  SNAPSHOT_VERSION,
  snapshotDirectory,
  snapshots,
} from '../../engine/plan/store.ts';
import { heldAddresses, peerOf } from '../../features/carp/election.ts';
import { awaitHandover } from '../../features/carp/handover.ts';
import { planPaired } from '../../features/carp/plan.ts';
import { checkInventory } from '../../inventory/check.ts';
import { Refusal } from '../../lib/errors.ts';
import { fileState } from '../../openbsd/files.ts';
import { forEachGateway, readGateway } from '../gateways/sessions.ts';
import { pausedState } from '../gateways/sync-record.ts';
import { traces } from '../gateways/traces.ts';
import { effectsOf } from '../review/effects.ts';
import { keepVariables } from './keep-variables.ts';
import { ownerOf, survey, surveyFacts } from './survey.ts';

export interface BackOptions {
  forcePf?: boolean | undefined;
}

const SEE_SNAPSHOTS = 'run "ocpgw-provision snapshots" for the ids, and give one to --to';

const confirmed = ({ facts }: Session) => facts.get(snapshots).filter(({ state }) => state === 'confirmed');

/** A dry run changes nothing, so it does not finish a pending restore either. */
export async function readHistory(sessions: Session[], { dryRun = false } = {}): Promise<void> {
  await forEachGateway(sessions, (session) => readGateway(session, [...surveyFacts, snapshots], !dryRun));
  await awaitHandover(sessions);
}

async function readSnapshot(session: Session, id: string): Promise<GatewayState> {
  const { gateway, facts } = session;
  const directory = snapshotDirectory(id);
  const [manifest = '', secrets = ''] = [MANIFEST, SECRETS].map(
    (path) => `${directory}/files/${copyName(path)}`,
  );
  await session.gather([intact(id), fileState(manifest), fileState(secrets)]);
  const place = `${gateway}:${directory}`;
  const snapshot = facts.get(snapshots).find((candidate) => candidate.id === id);
  if (!snapshot)
    throw new Refusal({ place, cause: 'this snapshot has been pruned or removed', fix: SEE_SNAPSHOTS });
  if ((snapshot.version ?? 0) > SNAPSHOT_VERSION) {
    throw new Refusal({ place, cause: 'was written by a later release', fix: 'upgrade ocpgw-provision' });
  }
  if (snapshot.rebuilt) {
    throw new Refusal({
      place,
      cause: 'this run rebuilt a lost manifest, so what stood before it is not known',
      fix: 'apply an earlier inventory, or run "ocpgw-provision snapshots" and give an earlier id to --to',
    });
  }
  if (!facts.get(intact(id))) {
    throw new Refusal({
      place,
      cause: 'this snapshot is damaged: it does not match its checksums',
      fix: SEE_SNAPSHOTS,
    });
  }
  return {
    manifest: readManifest(gateway, facts, manifest),
    secrets: readStoredSecrets(gateway, facts, secrets),
  };
}

async function planBack(
  session: Session,
  sessions: Session[],
  earlier: GatewayState | undefined,
  options: BackOptions,
) {
  const current = session.state.manifest;
  // With nothing to go back to, it is left exactly as it is, drift and all.
  const { tasks = [], ...manifest } = earlier?.manifest ?? { ...current, tasks: [] };
  const addresses = tasks.flatMap(({ params }) => (params as { address?: string }).address ?? []);
  const owners = survey(ownerOf(session.facts));
  const plan = await planPaired(session, 'return', {
    goal: {
      tasks,
      previous: current.tasks,
      removes: () => earlier !== undefined,
      variables: keepVariables(session, earlier?.manifest, owners),
    },
    context: {
      secrets: earlier?.secrets ?? {},
      addresses: [...heldAddresses(session), ...addresses],
      peer: peerOf(session, sessions),
      forcePf: options.forcePf,
    },
    manifest,
    record: earlier !== undefined,
  });
  return { ...plan, effects: effectsOf(session, plan, owners) };
}

/** The newest run that has not been undone. A sync's snapshot may have been pruned; the run before it then stands in. */
function lastRun(session: Session): string | undefined {
  const { history } = session.state.manifest;
  const kept = confirmed(session).map(({ id }) => id);
  return history.findLast((id) => kept.includes(id)) ?? history.at(-1);
}

/** A gateway that replaced a dead one has no earlier state in this pair: before its first run it had nothing. */
function refuseHalfPair(plans: GatewayPlan[], id: string): void {
  const emptied = plans.find(({ changed, manifest }) => changed && manifest.tasks.length === 0)?.gateway;
  const counts = ({ manifest: { inventory } }: GatewayPlan) =>
    inventory !== undefined && checkInventory(inventory).gateways.some(({ name }) => name === emptied);
  const peer = plans.find(counts)?.gateway;
  if (!emptied || !peer) return;
  throw new Refusal({
    place: emptied,
    cause: `it had nothing of ours before run ${id}, so going back would wipe it and leave ${peer} without a peer`,
    fix: [
      'to take both back to an earlier inventory, apply that inventory',
      `to take ${emptied} out of service, run "ocpgw-provision destroy --limit ${emptied}"`,
    ].join('\n'),
  });
}

/** To the state before run `to`, or before the last run. A gateway that was no part of a run has no snapshot of it. */
export async function planRollback(sessions: Session[], to: string | undefined, options: BackOptions) {
  const id =
    to ??
    sessions
      .flatMap((session) => lastRun(session) ?? [])
      .sort()
      .at(-1);
  if (id === undefined) {
    throw new Refusal({
      cause: 'there is no apply to undo',
      fix: 'run "ocpgw-provision snapshots" to see what has been done',
    });
  }
  if (
    to !== undefined &&
    !sessions.some((session) => confirmed(session).some((snapshot) => snapshot.id === to))
  ) {
    throw new Refusal({
      cause: `no run ${to} took effect here, or its snapshot has been pruned`,
      fix: SEE_SNAPSHOTS,
    });
  }
  const plans = await forEachGateway(sessions, async (session) => {
    const own =
      to === undefined
        ? [lastRun(session)].find((last) => last === id)
        : confirmed(session).find((snapshot) => snapshot.id >= id)?.id;
    if (own === undefined) return planBack(session, sessions, undefined, options);
    const { manifest, secrets } = await readSnapshot(session, own);
    const sync = pausedState(session, manifest.sync);
    return planBack(session, sessions, { manifest: { ...manifest, sync }, secrets }, options);
  });
  refuseHalfPair(plans, id);
  return { id, plans };
}

/** An old copy of the manifest, put back by hand, does not list what came after it. */
function refuseUnlisted(session: Session): void {
  const listed = session.state.manifest.tasks.map((task) => writtenFile(task)?.path);
  const unlisted = session.facts.get(traces).filter((path) => !listed.includes(path));
  if (unlisted.length === 0 || session.facts.get(pendingRun)) return;
  throw new Refusal({
    place: `${session.gateway}:${MANIFEST}`,
    cause: 'does not list all that ocpgw-provision has written, so that would stay',
    detail: unlisted.join('\n'),
    fix: [
      'remove the manifest, and run this again: it then recovers the manifest, or says how to',
      'if you made these files yourself, move them away or take our markers out of them',
    ].join('\n'),
  });
}

export function planDestroy(sessions: Session[], options: BackOptions): Promise<GatewayPlan[]> {
  return forEachGateway(sessions, async (session) => {
    refuseUnlisted(session);
    const visited =
      session.facts.get(fileState(MANIFEST)) !== undefined || session.facts.get(snapshots).length > 0;
    return planBack(
      session,
      sessions,
      visited ? { manifest: emptyManifest, secrets: {} } : undefined,
      options,
    );
  });
}
