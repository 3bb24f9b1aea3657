import { moduleOf } from '../modules/index.ts';
import type { Change, ModuleContext } from '../modules/module.ts';
import { resourceId, type Task } from '../modules/task.ts';
import type { Goal, TaskPlan } from './tasks.ts';

/** The goal's handlers, and those of the manifest that only a removal can still notify. */
export function handlersOf(goal: Goal): Task[] {
  const current = goal.tasks.filter(({ handler }) => handler);
  const gone = goal.previous.filter(
    ({ handler, name }) => handler && !current.some((task) => task.name === name),
  );
  return [...current, ...gone];
}

/** The tasks, less the handlers that nothing among them could run. Asking about those would only take time. */
export function withoutIdleHandlers(tasks: Task[]): Task[] {
  const mayRun = ({ name, role }: Task) =>
    tasks.some((task) => !task.handler && (task.role === role || task.notify.includes(name)));
  return tasks.filter((task) => !task.handler || mayRun(task));
}

function handle({ module, params }: Task, context: ModuleContext, notified: boolean): Change[] {
  const type = moduleOf({ module });
  return type.handle?.(params, context, notified) ?? (notified ? type.apply(params, context) : []);
}

/** Whether the task changes anything that no handler absorbs. */
function notifies({ task, changes }: TaskPlan, goal: Goal): boolean {
  const recorded = () => {
    const old = goal.previous.find((other) => resourceId(other) === resourceId(task));
    return (old?.params as { content?: string } | undefined)?.content;
  };
  return changes.some(
    ({ file }) =>
      !file || !handlersOf(goal).some((each) => moduleOf(each).absorbs?.(each.params, file, recorded())),
  );
}

/**
 * The index after the run of tasks, from one role, in which the task at `index` stands. The removals at
 * the end count as one role: rules that name `self` must be loaded after the last address has gone.
 */
function endOfRole(plans: TaskPlan[], index: number): number {
  if (plans.slice(index).every(({ removal }) => removal)) return plans.length;
  const end = plans.findIndex(({ task }, at) => at > index && task.role !== plans[index]?.task.role);
  return end < 0 ? plans.length : end;
}

/** Puts each handler, once, at the end of its role or of the last change that notifies it. */
export function planHandlers(plans: TaskPlan[], goal: Goal, context: ModuleContext): TaskPlan[] {
  const slots: TaskPlan[][] = [[], ...plans.map((plan) => [plan])];
  const reached = new Map<string, number>();
  for (const task of handlersOf(goal)) {
    const notifier = plans.findLastIndex(
      (plan) => plan.task.notify.includes(task.name) && notifies(plan, goal),
    );
    const own = plans.findLastIndex((plan) => !plan.removal && plan.task.role === task.role);
    if (notifier < 0 && own < 0) continue;

    const changes = handle(task, context, notifier >= 0);
    const earlier = goal.previous.find(({ handler, name }) => handler && name === task.name) ?? task;
    const replay = changes.length > 0 ? handle(earlier, { ...context, forcePf: true }, true) : [];
    context.earlier.push(...changes);

    const slot = Math.max(endOfRole(plans, Math.max(notifier, own)), reached.get(task.role) ?? 0);
    if (changes.length > 0) reached.set(task.role, slot);
    slots[slot]?.push({ task, removal: false, changes, replay });
  }
  return slots.flat();
}
