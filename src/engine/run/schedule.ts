// A plan, cut into the numbered steps of a transaction and into the turns that a pair takes.
import type { Change } from '../modules/module.ts';
import type { Replay, Step, Work } from './types.ts';
import type { GatewayPlan } from '../plan/plan.ts';
import { isCheck, type TaskPlan } from '../plan/tasks.ts';
import { RECOVERY_ROLE } from '../language/playbook.ts';
import { validationsOf } from './validation.ts';

/** A task, or the part of one that falls in a turn. One with no steps is only reported. */
export interface Item {
  title: string;
  /** Absent for the transaction's own steps. */
  plan?: TaskPlan | undefined;
  steps: (Step & { number: number })[];
}

export interface Schedule extends Work {
  /** Every gateway finishes a turn before any starts the next. */
  turns: Record<'first' | 'main' | 'last' | 'final', Item[]>;
}

export function titleOf({ task, removal }: TaskPlan): string {
  return `${task.role}: ${removal ? `undo "${task.name}"` : task.name}`;
}

export function scheduleOf({ tasks, standby, session }: GatewayPlan, records: Change[]): Schedule {
  const steps: Item['steps'] = [];

  function item(title: string, changes: Change[], plan?: TaskPlan): Item {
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

  function take(plans: TaskPlan[], stage?: Change['stage']): Item[] {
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
  return {
    steps,
    turns,
    prelude,
    replays: replaysOf(turns.main),
    validations: validationsOf(tasks, session.facts),
  };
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
