// A run that is still pending leaves the gateway half changed, so it is settled before a new plan is made.
import { OutcomeUnknown, type Problem } from '../../lib/errors.ts';
import { sh } from '../../openbsd/shell.ts';
import type { Session } from '../plan/session.ts';
import { DB, pendingRun, snapshotDirectory } from '../plan/store.ts';
import { lockedBy } from './preparation.ts';
import { readSettled, SETTLE_SILENCE_SECONDS, settleScript } from './run.ts';

export function stuckProblem(gateway: string, id: string): Problem {
  return {
    place: gateway,
    cause: `run ${id} failed, and so did part of its restore`,
    fix: [
      `see ${DB}/log on the gateway and fix the cause; the next apply, and the next boot, try the restore again`,
      `to go on from the gateway as it is, remove ${DB}/pending`,
    ].join('\n'),
  };
}

/** Finishes the restore of a run that died. Returns whether there was one; the facts are then forgotten. */
export async function finishPending(session: Session): Promise<boolean> {
  const pending = session.facts.get(pendingRun);
  if (!pending) return false;
  const { gateway, shell } = session;
  if (pending.open) {
    const alive = await shell.run(sh`sh ${`${snapshotDirectory(pending.id)}/transaction.sh`} holder`);
    if (alive.status === 0) throw lockedBy(gateway, alive.stdout.toString());
  }
  const { stdout } = await shell.run(settleScript(pending.id), { timeout: SETTLE_SILENCE_SECONDS });
  const { outcome, edits } = readSettled(stdout);
  if (outcome === 'stuck')
    throw new OutcomeUnknown([
      stuckProblem(gateway, pending.id),
      ...edits.map((cause) => ({ place: gateway, cause })),
    ]);
  session.forget();
  for (const edit of edits) session.notices.add(`${gateway}: ${edit}`);
  return true;
}
