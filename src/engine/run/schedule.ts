// A plan, cut into the numbered steps of a transaction and into the turns that a pair takes.
import { RECOVERY_ROLE } from '../language/playbook.ts';
import type { Change } from '../modules/module.ts';
import type { GatewayPlan, PlannedChange } from '../plan/plan.ts';
import { Session } from '../plan/session.ts';
import { isCheck, mapChanges, type TaskPlan } from '../plan/tasks.ts';
import type { Replay, Step, Work } from './types.ts';
import { validationsOf } from './validation.ts';

/** A task, or the part of one that falls in a turn. One with no steps is only reported. */
export interface Item<Kind = Change> {
  title: string;
  /** Absent for the transaction's own steps. */
  plan?: TaskPlan<Kind> | undefined;
  steps: (Step<Kind> & { number: number })[];
}

export interface Schedule extends Work {
  /** Every gateway finishes a turn before any starts the next. */
  turns: Record<'first' | 'main' | 'last' | 'final', Item[]>;
}

export function titleOf({ task, removal }: TaskPlan<unknown>): string {
  return `${task.role}: ${removal ? `undo "${task.name}"` : task.name}`;
}

/** `records` write the manifest. */
function inTurns<Kind extends Pick<Change, 'summary' | 'stage'>>(
  tasks: TaskPlan<Kind>[],
  standby: boolean,
  records: Kind[],
) {
  const steps: Item<Kind>['steps'] = [];

  function item(title: string, changes: Kind[], plan?: TaskPlan<Kind>): Item<Kind> {
    const passive = plan !== undefined && (plan.task.handler || isCheck(plan.task));
    const own = changes.map((change, index) => ({
      title,
      change,
      passive,
      number: steps.length + index + 1,
    }));
    steps.push(...own);
    return { title, plan, steps: own };
  }

  function take(plans: TaskPlan<Kind>[], stage?: Change['stage']): Item<Kind>[] {
    return plans.flatMap((plan) => {
      const changes = plan.changes.filter((change) => change.stage === stage);
      const idle = plan.changes.length === 0 && stage === undefined && !plan.removal && !plan.task.handler;
      if (changes.length === 0 && !idle) return [];
      return item(stage ? `${plan.task.role}: ${changes.at(-1)?.summary}` : titleOf(plan), changes, plan);
    });
  }

  const recovery = tasks.filter(({ task }) => task.role === RECOVERY_ROLE);
  const checks = tasks.filter(({ task, changes }) => isCheck(task) && changes.length > 0);
  const changes = tasks.filter((plan) => !recovery.includes(plan) && !isCheck(plan.task));

  const hook = take(recovery.filter(({ removal }) => !removal));
  const prelude = steps.length;
  const turns = {
    first: [...hook, ...take(changes, 'first')],
    // The master need not wait for the standby, which has had its turn.
    main: [
      ...take(changes),
      ...(standby ? [] : take(changes, 'last')),
      ...take(checks),
      item('Record the manifest', records),
    ],
    last: standby ? take(changes, 'last') : [],
    final: take(recovery.filter(({ removal }) => removal)),
  };
  return { steps, turns, prelude };
}

/** The tasks of a plan in the order in which they run. */
export function runningOrder({ tasks, standby }: GatewayPlan): Item<PlannedChange>[] {
  return Object.values(inTurns(tasks, standby, []).turns).flat();
}

export function scheduleOf(plan: GatewayPlan, { payloads, facts }: Session, records: Change[]): Schedule {
  const tasks = plan.tasks.map((task) => mapChanges(task, ({ digest }) => payloads.change(digest)));
  const order = inTurns(tasks, plan.standby, records);
  return { ...order, replays: replaysOf(order.turns.main), validations: validationsOf(tasks, facts) };
}

/** One handler may do another's work (pf.conf loads the anchor), so a role's handlers are replayed together. */
function replaysOf(items: Item[]): Replay[] {
  const handlers = items.filter(({ plan }) => plan?.task.handler);
  return handlers.flatMap(({ plan }) => {
    const from = handlers.find((other) => other.plan?.task.role === plan?.task.role)?.steps[0]?.number ?? 1;
    return (plan?.replay ?? []).map(({ summary, run = '', replay = run }) => ({
      title: summary,
      script: replay,
      from,
    }));
  });
}
