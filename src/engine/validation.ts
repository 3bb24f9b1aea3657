import { type FileState, fileState } from '../openbsd/files.ts';
import type { Facts } from '../openbsd/fact.ts';
import type { Validation } from '../transaction/types.ts';
import type { TaskPlan } from './plan.ts';
import { writtenFile } from './task.ts';

/** The validators that this plan gives cause to run, each with the files that it may read. */
export function validationsOf(plans: TaskPlan[], facts: Facts): Validation[] {
  const changed = new Map<string, FileState | undefined>();
  for (const { file } of plans.flatMap(({ changes }) => changes))
    if (file) changed.set(file.path, file.after);
  const written = plans.flatMap(({ task, removal }) => {
    const file = removal ? undefined : writtenFile(task);
    const state = file && (changed.has(file.path) ? changed.get(file.path) : facts.get(fileState(file.path)));
    return file && state ? [{ ...file, role: task.role, content: state.content }] : [];
  });

  return written.flatMap((main) => {
    if (!main.validate) return [];
    // A set visits what is added to it on the way, so this follows includes to any depth.
    const files = new Set(written.filter(({ role }) => role === main.role));
    for (const { content } of files) {
      written.filter(({ path }) => content.includes(path)).forEach((file) => files.add(file));
    }
    if (![...files].some(({ path }) => changed.has(path))) return [];
    return [{ path: main.path, script: main.validate, files: [...files] }];
  });
}
