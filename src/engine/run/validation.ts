import type { Facts } from '../../openbsd/fact.ts';
import { fileState, type FileState } from '../../openbsd/files.ts';
import { PARSERS } from '../../openbsd/parsers.ts';
import { writtenFile } from '../modules/task.ts';
import type { TaskPlan } from '../plan/tasks.ts';
import type { Validation } from './types.ts';

/** Whether a role's daemon is left stopped, as it was before we came. */
function endsIdle(plans: TaskPlan[], role: string): boolean {
  return plans.some(
    ({ task, removal, kept }) =>
      removal &&
      !kept &&
      task.role === role &&
      task.module === 'service' &&
      !(task.origin as { running: boolean }).running,
  );
}

/** The validators that this plan gives cause to run, each with the files that it may read. */
export function validationsOf(plans: TaskPlan[], facts: Facts): Validation[] {
  const changed = new Map<string, FileState | undefined>();
  for (const { file } of plans.flatMap(({ changes }) => changes))
    if (file) changed.set(file.path, file.after);
  const late = plans.flatMap(({ changes }) => changes.map(({ validates }) => validates));
  const removed = [...changed].flatMap(([path, state]) => (state ? [] : path));
  const written = plans.flatMap(({ task, removal }) => {
    const file = writtenFile(task);
    if (!file) return [];
    const state = changed.has(file.path) ? changed.get(file.path) : facts.get(fileState(file.path));
    const { path } = file;
    // A task's own validator may expect to find what the task wrote.
    const validate = removal ? PARSERS[path] && `${PARSERS[path]} "$1"` : file.validate;
    return state ? [{ path, validate, removal, role: task.role, content: state.content }] : [];
  });

  const validations = written.flatMap((main) => {
    if (!main.validate || late.includes(main.path)) return [];
    // A set visits what is added to it on the way, so this follows includes to any depth.
    const reached = new Set(written.filter(({ role }) => role === main.role));
    for (const { content } of reached) {
      written.filter(({ path }) => content.includes(path)).forEach((file) => reached.add(file));
    }
    const files = [...new Map([...reached].map((file) => [file.path, file])).values()];
    const dangling = files.some(({ content }) => removed.some((path) => content.includes(path)));
    if (!dangling && !files.some(({ path }) => changed.has(path))) return [];
    // A config that no daemon reads need not have been valid before we came: relayd rejects one with nothing to do.
    if (main.removal && !dangling && endsIdle(plans, main.role)) return [];
    return [{ path: main.path, script: main.validate, files, removed }];
  });
  // Two blocks in one file ask for the same check.
  return [...new Map(validations.map((each) => [`${each.path} ${each.script}`, each])).values()];
}
