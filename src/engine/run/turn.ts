import { type Problem, Refusal } from '../../lib/errors.ts';
import { ConnectionLost } from '../../ssh/types.ts';
import { isCheck } from '../plan/tasks.ts';
import { reported, type Reporter, stopwatch } from './events.ts';
import { editedProblem } from './preparation.ts';
import type { Run } from './run.ts';
import type { Item } from './schedule.ts';

const TIMED_OUT = 124;
/** From steps.sh, which prints the path. */
const MOVED = 76;

/** Gives up on a promise when the run is interrupted or a timer has run out. */
export type Guard = <T>(promise: Promise<T>) => Promise<T>;

function lockedOut(run: Run, error: unknown): never {
  if (!(error instanceof ConnectionLost)) throw error;
  throw new Refusal({
    place: run.gateway,
    cause: 'with the change made, a new SSH connection does not get in',
    detail: error.message,
    fix: 'look for what blocks SSH in the plan, and in your own playbook or templates',
  });
}

function stepFailed(run: Run, item: Item, summary: string, status: number, output: string): Problem {
  if (status === MOVED && /^\/.*$/.test(output)) return editedProblem(run.gateway, output);
  const verifying = item.plan !== undefined && isCheck(item.plan.task);
  return {
    place: run.gateway,
    cause: `"${item.title}" ${status === TIMED_OUT ? 'timed out' : 'failed'}${verifying ? '' : ` at: ${summary}`}`,
    detail: output || `exit status ${status}`,
  };
}

/** Sends a turn's steps at once, and reports them as their results come. Then proves that SSH still gets in to `reached`. */
export async function takeTurn(run: Run, items: Item[], reporter: Reporter, guard: Guard, reached: Run[]) {
  const sent = items.map((item) => item.steps.map((step) => ({ step, result: run.step(step.number, step) })));

  // The new connection is opened beside the checks, which change nothing.
  const changing = items.flatMap(({ plan }, index) =>
    plan && !isCheck(plan.task) ? (sent[index] ?? []) : [],
  );
  const changed = Promise.all(changing.map(({ result }) => result));
  const proofs = reached.map((each) => ({ each, proof: changed.then(() => each.reach()) }));
  for (const promise of [changed, ...proofs.map(({ proof }) => proof)]) promise.catch(() => {});

  for (const [index, item] of items.entries()) {
    const line = { gateway: run.gateway, title: item.title, task: item.plan !== undefined };
    await reported(reporter, line, async (finished) => {
      finished.steps = [];
      for (const { step, result } of sent[index] ?? []) {
        const { summary } = step.change;
        const elapsed = stopwatch();
        const { status, stdout, stderr } = await guard(result);
        const output = run.hide(stdout.toString() + stderr).trim();
        if (status !== 0) throw new Refusal(stepFailed(run, item, summary, status, output));
        finished.steps.push({ summary, seconds: elapsed() });
        if (item.plan && isCheck(item.plan.task)) finished.note = output || undefined;
        else finished.status = 'changed';
      }
    });
  }
  for (const { each, proof } of proofs) {
    await reported(reporter, { gateway: each.gateway, title: 'Get in over a new SSH connection' }, () =>
      guard(proof.catch((error: unknown) => lockedOut(each, error))),
    );
  }
}
