import type { Host } from '../modules/module.ts';
import type { Session } from './session.ts';
import type { Manifest, Secrets } from './manifest.ts';
import { factsOf, type Goal, leaving, planChecks, planTasks, type TaskPlan, tasksAfter } from './tasks.ts';
import { handlersOf } from './handlers.ts';
import { resourceId, type Task } from '../modules/task.ts';

export interface GatewayPlan {
  session: Session;
  /** Of a pair, the one that is changed first. */
  standby: boolean;
  tasks: TaskPlan[];
  /** Whether there is anything to do, if only to record a changed manifest. */
  changed: boolean;
  warnings: string[];
  /** As it will be, but for this run's own place in the history. */
  manifest: Manifest;
  secrets: Secrets;
}

export interface Request {
  goal: Goal;
  host: Omit<Host, 'name' | 'facts' | 'earlier'>;
  manifest: Omit<Manifest, 'tasks'>;
  /** The manifest must be written even if nothing else changes. */
  record: boolean;
}

const resourceList = (tasks: Task[]) =>
  tasks
    .flatMap((task) => resourceId(task) ?? [])
    .sort()
    .join('\n');

function warningsOf(gateway: string, plans: TaskPlan[]): string[] {
  const warnings = plans.flatMap(({ task, changes, kept, removal }) => [
    ...(task.warn && changes.length > 0 && !removal ? [task.warn] : []),
    ...(changes.some(({ irreversible }) => irreversible) ? [`"${task.name}" cannot be undone`] : []),
    ...(kept ? [`keeping what "${task.name}" set up, as your own configuration has come to rely on it`] : []),
  ]);
  return [...new Set(warnings)].map((warning) => `${gateway}: ${warning}`);
}

export async function planGateway(session: Session, request: Request): Promise<GatewayPlan> {
  const { goal } = request;
  await session.gather(factsOf([...goal.tasks, ...leaving(goal), ...handlersOf(goal)]));
  const host = { ...request.host, name: session.gateway, facts: session.facts };
  const tasks = planTasks(goal, host);
  const manifest = { ...request.manifest, tasks: tasksAfter(goal, tasks) };

  const acts = tasks.some(({ changes }) => changes.length > 0);
  if (acts) tasks.push(...planChecks(goal, host));
  return {
    session,
    standby: host.peer?.standby ?? false,
    tasks,
    changed: acts || request.record || resourceList(manifest.tasks) !== resourceList(goal.previous),
    warnings: warningsOf(session.gateway, tasks),
    manifest,
    secrets: host.secrets,
  };
}
