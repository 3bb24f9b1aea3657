// Compares tasks with facts, and returns every change that a run will make, in order. It is pure.
import { Refusal } from '../../lib/errors.ts';
import type { Fact, Facts } from '../../openbsd/fact.ts';
import { isTrue, lookUp, type Variables } from '../language/render.ts';
import { moduleOf } from '../modules/index.ts';
import type { Change, ModuleContext } from '../modules/module.ts';
import { resourceId, type Task } from '../modules/task.ts';
import { planHandlers } from './handlers.ts';

export interface Goal {
  /** The tasks that the gateway should have. */
  tasks: Task[];
  /** What the manifest lists now. */
  previous: Task[];
  /** Whether a resource that is not among `tasks` is removed, or left as it is. */
  removes(task: Task): boolean;
  /** For `keepIf`. */
  variables: Variables;
}

export interface TaskPlan<Step = Change> {
  task: Task;
  removal: boolean;
  changes: Step[];
  /** For a handler: what a restore runs once the files are back. */
  replay?: Step[] | undefined;
  /** A removal that leaves something, as the owner has come to rely on it. */
  kept?: boolean;
}

export const isCheck = ({ module }: Task) => module === 'check';

export function factsOf(tasks: Task[]): Fact<unknown>[] {
  return tasks.flatMap(({ module, params }) => moduleOf({ module }).facts(params));
}

/** The facts that cannot be named until the first ones are known, such as a file in a user's home. */
export function furtherFactsOf(goal: Goal, facts: Facts): Fact<unknown>[] {
  const ask = (task: Task, origin?: unknown) =>
    moduleOf(task).furtherFacts?.(task.params, { facts, tasks: goal.tasks, origin }) ?? [];
  return [
    ...goal.tasks.flatMap((task) => ask(task)),
    ...leaving(goal).flatMap((task) => ask(task, task.origin)),
  ];
}

function byId(tasks: Task[]): Map<string | undefined, Task> {
  return new Map(tasks.filter(resourceId).map((task) => [resourceId(task), task]));
}

/** The resources that the goal drops, last first, so that a hook goes before the file that it names. */
export function leaving(goal: Goal): Task[] {
  const staying = byId(goal.tasks);
  return [...byId(goal.previous)]
    .flatMap(([id, task]) => (!staying.has(id) && goal.removes(task) ? [task] : []))
    .reverse();
}

const claimsOf = ({ module, params }: Task) => moduleOf({ module }).resource?.claims?.(params) ?? [];

function relied({ keepIf }: Task, goal: Goal): boolean {
  return keepIf !== undefined && isTrue(lookUp(goal.variables, keepIf));
}

/** The task as the manifest will list it. Its origin is recorded once, unless its module revises it. */
function recorded(task: Task, known: Task | undefined, goal: Goal, context: ModuleContext): Task {
  const { resource } = moduleOf(task);
  if (!resource) return task;
  return {
    ...task,
    params: resource.lasting?.(task.params) ?? task.params,
    origin:
      known && !resource.revisesOrigin
        ? known.origin
        : resource.origin(task.params, { ...context, recorded: known }),
    reliedOn: known ? known.reliedOn : relied(task, goal),
  };
}

/** Checks are left out: whether they run depends on what the whole plan changes. */
export function planTasks(goal: Goal, start: Omit<ModuleContext, 'earlier'>): TaskPlan[] {
  const context: ModuleContext = { ...start, earlier: [] };
  const known = byId(goal.previous);
  const going = new Set(leaving(goal));
  const plans: TaskPlan[] = [];
  const problems: Refusal['problems'] = [];

  function add(plan: () => TaskPlan): void {
    try {
      const planned = plan();
      plans.push(planned);
      context.earlier.push(...planned.changes);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      problems.push(...error.problems);
    }
  }

  function remove(task: Task): void {
    going.delete(task);
    const kept = relied(task, goal) && !task.reliedOn;
    const { resource } = moduleOf(task);
    add(() => ({
      task,
      removal: true,
      kept,
      changes: resource?.remove(task.params, context, task.origin, kept) ?? [],
    }));
  }

  for (const task of goal.tasks.filter((task) => !task.handler && !isCheck(task))) {
    const claims = claimsOf(task);
    [...going].filter((old) => claimsOf(old).some((claim) => claims.includes(claim))).forEach(remove);
    add(() => ({
      task: recorded(task, known.get(resourceId(task)), goal, context),
      removal: false,
      changes: moduleOf(task).apply(task.params, { ...context, recorded: known.get(resourceId(task)) }),
    }));
  }
  [...going].forEach(remove);
  if (problems.length > 0) throw new Refusal(problems);
  return planHandlers(plans, goal, context);
}

export function planChecks(goal: Goal, context: Omit<ModuleContext, 'earlier'>): TaskPlan[] {
  return goal.tasks.filter(isCheck).map((task) => ({
    task,
    removal: false,
    changes: moduleOf(task).apply(task.params, { ...context, earlier: [] }),
  }));
}

/** The manifest's tasks after the run. Those that the run left alone keep their places among the goal's. */
export function tasksAfter(goal: Goal, plans: TaskPlan[]): Task[] {
  const key = (task: Task) => (task.handler ? `handler ${task.name}` : resourceId(task));
  const done = plans.filter(({ removal, task }) => !removal && !task.handler && !isCheck(task));
  const tasks = [
    ...done.map(({ task }) => task),
    ...goal.tasks.filter((task) => task.handler || isCheck(task)),
  ];
  let position = 0;
  for (const old of goal.previous.filter(key)) {
    const found = tasks.findIndex((task) => key(task) === key(old));
    if (found >= 0 && !old.handler) position = found + 1;
    else if (found < 0 && !goal.removes(old)) tasks.splice(old.handler ? tasks.length : position++, 0, old);
  }
  return tasks;
}

export function mapChanges<From, To>(plan: TaskPlan<From>, convert: (change: From) => To): TaskPlan<To> {
  return { ...plan, changes: plan.changes.map(convert), replay: plan.replay?.map(convert) };
}
