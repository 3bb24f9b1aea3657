import type { Attributes, FileState } from '../../openbsd/files.ts';
import type { Change, ModuleContext } from '../modules/module.ts';
import { isOwnSecret, secretsIn } from '../modules/secrets.ts';
import { resourceId, type Task } from '../modules/task.ts';
import { type FileView, viewFile } from './diff.ts';
import type { Effect } from './effect.ts';
import { handlersOf, withoutIdleHandlers } from './handlers.ts';
import type { Manifest, Secrets } from './manifest.ts';
import { sealed, unsealed } from './replaced.ts';
import type { Session } from './session.ts';
import {
  factsOf,
  furtherFactsOf,
  type Goal,
  leaving,
  mapChanges,
  planChecks,
  planTasks,
  type TaskPlan,
  tasksAfter,
} from './tasks.ts';

/** One step of a run, as it may be shown to anyone. */
export interface PlannedChange extends Pick<Change, 'summary' | 'stage' | 'service' | 'irreversible'> {
  file?:
    | (FileView & { path: string; before?: Attributes | undefined; after?: Attributes | undefined })
    | undefined;
  /** Of all that the step runs and writes, which the session's `payloads` hold. */
  digest: string;
}

/** Plain JSON, with no script and no secret's value. A weak secret could be guessed from its digests, so they are never shown. */
export interface GatewayPlan {
  gateway: string;
  /** Of a pair, the one that is changed first. */
  standby: boolean;
  tasks: TaskPlan<PlannedChange>[];
  /** Whether there is anything to do, if only to record a changed manifest. */
  changed: boolean;
  warnings: string[];
  /** What it means, for the summary. */
  effects?: Effect[];
  /** As it will be, but for this run's own place in the history. */
  manifest: Manifest;
  /** The manifest as it is now. */
  previous: Manifest;
  /** The digest of the secrets that the gateway will keep. */
  secrets: string;
}

export function sessionOf({ gateway }: GatewayPlan, sessions: Session[]): Session {
  return sessions.find((session) => session.gateway === gateway)!;
}

export interface PlanRequest {
  goal: Goal;
  context: Omit<ModuleContext, 'name' | 'facts' | 'earlier'>;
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
    ...changes.flatMap(({ caveat }) => caveat ?? []),
    ...(kept ? [`keeping what "${task.name}" set up, as your own configuration has come to rely on it`] : []),
  ]);
  return [...new Set(warnings)].map((warning) => `${gateway}: ${warning}`);
}

/** `view` is what may be shown of the file that the change writes. */
export function plannedChange({ payloads }: Session, change: Change, view: FileView = {}): PlannedChange {
  const { summary, stage, service, irreversible, file } = change;
  const attributes = (state: FileState | undefined) =>
    state && { mode: state.mode, owner: state.owner, group: state.group };
  return {
    ...{ summary, stage, service, irreversible },
    file: file && {
      ...view,
      path: file.path,
      before: attributes(file.before),
      after: attributes(file.after),
    },
    digest: payloads.keepChange(change),
  };
}

function asData(session: Session, plans: TaskPlan[], secrets: Secrets): TaskPlan<PlannedChange>[] {
  const previous = new Map(session.state.manifest.tasks.map((task) => [resourceId(task), task]));
  const values = [...Object.values(secrets), ...Object.values(session.state.secrets)];
  return plans.map((plan) =>
    mapChanges({ ...plan, task: sealed(plan.task, session.state.secrets).task }, (change) => {
      const view =
        change.file && viewFile(change.file, plan.task, previous.get(resourceId(plan.task)), values);
      return plannedChange(session, change, view);
    }),
  );
}

/** A secret variable is stored only for as long as a task uses it. */
function secretsToStore(secrets: Secrets, tasks: Task[]): Secrets {
  const used = secretsIn(JSON.stringify(tasks.map(({ params }) => params)));
  return Object.fromEntries(
    Object.entries(secrets).filter(([name]) => !isOwnSecret(name) || used.includes(name)),
  );
}

export async function planGateway(session: Session, request: PlanRequest): Promise<GatewayPlan> {
  const stored = session.state.secrets;
  const goal = { ...request.goal, previous: request.goal.previous.map((task) => unsealed(task, stored)) };
  await session.gather(factsOf(withoutIdleHandlers([...goal.tasks, ...leaving(goal), ...handlersOf(goal)])));
  await session.gather(furtherFactsOf(goal, session.facts));
  const context = {
    ...request.context,
    name: session.gateway,
    facts: session.facts,
    storedSecrets: session.state.secrets,
  };
  const tasks = planTasks(goal, context);
  const changes = tasks.flatMap((task) => task.changes);
  await session.gather(changes.flatMap(({ assumes = [] }) => assumes.map(({ fact }) => fact)));
  for (const { vet } of changes) vet?.();
  const recorded = tasksAfter(goal, tasks).map((task) => sealed(task, stored));
  const manifest = { ...request.manifest, tasks: recorded.map(({ task }) => task) };
  const secrets = secretsToStore(context.secrets, manifest.tasks);
  for (const each of recorded) Object.assign(secrets, each.secrets);

  const acts = changes.length > 0;
  if (acts) tasks.push(...planChecks(goal, context));
  return {
    gateway: session.gateway,
    standby: context.peer?.standby ?? false,
    tasks: asData(session, tasks, context.secrets),
    changed: acts || request.record || resourceList(manifest.tasks) !== resourceList(goal.previous),
    warnings: [...session.notices, ...warningsOf(session.gateway, tasks)],
    manifest,
    previous: session.state.manifest,
    secrets: session.payloads.keepSecrets(secrets),
  };
}
