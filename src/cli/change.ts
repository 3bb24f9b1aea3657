// What every command that changes a gateway does with its plans: show, ask, roll out, recap.
import type { GatewayPlan } from '../engine/plan/plan.ts';
import { Session } from '../engine/plan/session.ts';
import type { Finished } from '../engine/run/events.ts';
import { rollOut, type RolloutOptions } from '../engine/run/rollout.ts';
import { runningOrder } from '../engine/run/schedule.ts';
import { electionCheck } from '../features/carp/election.ts';
import { Refusal } from '../lib/errors.ts';
import { accountOf } from '../operations/review/history.ts';
import { authorOf } from '../operations/review/operator.ts';
import { DEFAULT_INVENTORY } from './defaults.ts';
import type { ConnectFlags } from './gateways.ts';
import { prepareReconnects } from './gateways.ts';
import { paint, print, printable, printJson, say, warn } from './output.ts';
import { describePlan, formatPlans } from './plan-view.ts';
import { canAnimate, Progress } from './progress.ts';
import { confirm, isInteractive } from './prompts.ts';
import { interruptibly } from './signals.ts';

export interface ChangeFlags extends ConnectFlags {
  yes?: boolean | undefined;
  revertAfter?: number | undefined;
  forcePf?: boolean | undefined;
  dryRun?: boolean | undefined;
}

export type Intent = Pick<RolloutOptions, 'command' | 'unrecorded' | 'purge'> & {
  /** The inventory. Its git repository tells who the operator is, and which commit is applied. */
  path?: string;
  plannedBy?: string | undefined;
  question?: string;
  /** Called once nothing stands in the way, before any gateway is touched. */
  approved?: () => void;
};

/** Asks only on a terminal. The answer "no" exits with an error, so that a calling script stops. */
export async function approve(question: string, { yes }: ChangeFlags): Promise<void> {
  if (yes || !isInteractive() || (await confirm(question))) return;
  throw new Refusal({ cause: 'cancelled; nothing was changed' });
}

function warnOf(plans: GatewayPlan[]): void {
  for (const { warnings } of plans) warnings.forEach(warn);
}

function recapOf(gateway: string, finished: Finished[]) {
  const own = finished.filter((line) => line.task && line.gateway === gateway);
  const count = (status: string) => own.filter((line) => line.status === status).length;
  const notes = own.flatMap(({ note }) => note?.split('\n') ?? []);
  return { ok: count('ok'), changed: count('changed'), failed: count('failed'), notes };
}

function printRecap(plans: GatewayPlan[], finished: Finished[]): void {
  for (const { gateway } of plans) {
    const { ok, changed, failed, notes } = recapOf(gateway, finished);
    const counts = [
      paint('green', `ok=${ok}`),
      paint(changed > 0 ? 'yellow' : 'dim', `changed=${changed}`),
      paint(failed > 0 ? 'red' : 'dim', `failed=${failed}`),
    ];
    print(`${paint('bold', gateway)}: ${counts.join(' ')}`);
    for (const note of notes) print(`  ${printable(note)}`);
  }
}

function reportUnchanged(plan: GatewayPlan, progress: Progress): void {
  const { gateway } = plan;
  for (const { title, plan: task } of runningOrder(plan)) {
    if (!task) continue;
    progress.start(gateway, title);
    progress.finish({ gateway, title, status: 'ok', task: true, seconds: 0 });
  }
}

/** Shows plans that are not carried out. With --json that is one document, which `more` adds to. */
export function showPlans(plans: GatewayPlan[], { json }: ChangeFlags, more: object = {}): void {
  if (json)
    return printJson({
      changed: plans.some(({ changed }) => changed),
      ...more,
      gateways: plans.map(describePlan),
    });
  print(formatPlans(plans));
  warnOf(plans);
}

/** Prints the recap, or with --json one document that `more` adds to. Returns the run's id, if there was a run. */
export async function carryOut(
  sessions: Session[],
  plans: GatewayPlan[],
  intent: Intent,
  flags: ChangeFlags,
  more: object = {},
) {
  const changing = plans.some(({ changed }) => changed);
  if (changing) (flags.json ? say : print)(`${formatPlans(plans)}\n`);
  warnOf(plans);
  if (changing && intent.purge && !flags.yes && !isInteractive()) {
    throw new Refusal({
      cause: `${intent.command} cannot be undone, and there is no terminal to ask on`,
      fix: 'add --yes to go ahead, or --dry-run to see only the plan',
    });
  }
  if (changing) await approve(intent.question ?? 'Make these changes?', flags);
  if (changing) await prepareReconnects(sessions, plans);
  intent.approved?.();

  const progress = new Progress(changing && canAnimate() && !flags.verbose);
  for (const plan of plans) if (!plan.changed) reportUnchanged(plan, progress);
  const options = { ...intent, accountOf, reporter: progress, revertAfter: flags.revertAfter };
  let run;
  try {
    if (changing)
      run = await interruptibly((interruption) =>
        rollOut(sessions, plans, {
          ...options,
          ...interruption,
          author: { ...authorOf(intent.path ?? DEFAULT_INVENTORY), plannedBy: intent.plannedBy },
          verifyTogether: electionCheck(sessions, plans),
        }),
      );
  } finally {
    await progress.flush();
    if (!flags.json && (run || progress.finished.some(({ task }) => task)))
      printRecap(plans, progress.finished);
  }

  if (flags.json) {
    const gateways = plans.map((plan) => ({
      ...describePlan(plan),
      recap: recapOf(plan.gateway, progress.finished),
    }));
    printJson({ changed: changing, run: run ?? null, ...more, gateways, tasks: progress.finished });
  } else if (!changing) print('Nothing to do.');
  return run;
}
