import { readState } from '../../engine/plan/manifest.ts';
import { Session } from '../../engine/plan/session.ts';
import { MANIFEST, pendingRun, replacedEdits, SECRETS } from '../../engine/plan/store.ts';
import { finishPending } from '../../engine/run/recovery.ts';
import { besideInventory } from '../../inventory/read.ts';
import type { Gateway } from '../../inventory/schema.ts';
import { Failure, type Problem, Refusal } from '../../lib/errors.ts';
import type { Fact } from '../../openbsd/fact.ts';
import { fileState } from '../../openbsd/files.ts';
import { checkSystem, system } from '../../openbsd/uname.ts';
import { connect } from '../../ssh/connect.ts';
import type { Connection, ConnectOptions } from '../../ssh/types.ts';
import { recoverManifest, seeThroughLostMarkers } from './recover.ts';
import { traces } from './traces.ts';

export type Access = Pick<Gateway, 'host' | 'user' | 'port' | 'identityFile'>;
export type Connector = (gateway: Access) => Promise<Connection>;

export function connector(inventoryPath: string, options: ConnectOptions): Connector {
  return ({ host, user, port, identityFile }) =>
    connect(
      { host, user, port, identityFile: identityFile && besideInventory(inventoryPath, identityFile) },
      options,
    );
}

export function closeSessions(sessions: Session[]): void {
  for (const { connection } of sessions) connection.close();
}

/** Logs in to every gateway, or refuses. A change to one gateway of a pair needs --limit. */
export async function openSessions(gateways: Gateway[], reach: Connector): Promise<Session[]> {
  const results = await Promise.allSettled(
    gateways.map(async (gateway) => new Session(gateway.name, await reach(gateway))),
  );
  const sessions = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  const errors = results.flatMap((result) => (result.status === 'rejected' ? (result.reason as Error) : []));
  if (errors.length === 0) return sessions;
  closeSessions(sessions);
  const problems = errors.flatMap((error): Problem[] => {
    if (error instanceof Failure && error.exitStatus === 1) return error.problems;
    throw error;
  });
  const alone = sessions.map(({ gateway }) => ({
    cause: `${gateway} answers, and its peer does not`,
    fix: `to work on ${gateway} alone, add --limit ${gateway}; it then keeps the VIPs until an apply reaches both`,
  }));
  throw new Refusal([...problems, ...alone]);
}

/**
 * The first batch of facts: `wanted`, and what every command needs. With `repair`, the restore of a run
 * that died is finished first, and a lost manifest is put back. With `rebuild`, one that cannot be is pieced together.
 */
export async function readGateway(
  session: Session,
  wanted: Fact<unknown>[],
  repair = false,
  rebuild = false,
): Promise<void> {
  // In this order, a run that starts meanwhile cannot look like traces without a manifest.
  const all = [system, traces, pendingRun, fileState(MANIFEST), fileState(SECRETS), replacedEdits, ...wanted];
  await session.gather(all);
  const problems = checkSystem(session.gateway, session.facts);
  if (problems.length > 0) throw new Refusal(problems);
  if (repair && (await finishPending(session))) await session.gather(all);
  for (const edit of session.facts.get(replacedEdits)) session.notices.add(`${session.gateway}: ${edit}`);
  await recoverManifest(session, { repair, rebuild });
  session.state = readState(session.gateway, session.facts);
  seeThroughLostMarkers(session);
}

/** Does the same for each gateway at once, and tells all their problems together. */
export async function forEachGateway<Item, T>(items: Item[], work: (item: Item) => Promise<T>): Promise<T[]> {
  const results = await Promise.allSettled(items.map(work));
  const errors = results.flatMap((result) => (result.status === 'rejected' ? (result.reason as Error) : []));
  const other = errors.find((error) => !(error instanceof Refusal));
  if (other) throw other;
  if (errors.length > 0) throw new Refusal(errors.flatMap((error) => (error as Refusal).problems));
  return results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
}
