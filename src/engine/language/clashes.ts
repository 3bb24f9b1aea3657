// Tasks that would undo each other's work at every run.
import { isDeepStrictEqual } from 'node:util';
import { type Problem, Refusal } from '../../lib/errors.ts';
import { resourceId, type Task, writtenFile } from '../modules/task.ts';
import type { Definition } from './role.ts';

const pathOf = (task: Task) =>
  task.module === 'link' ? (task.params as { path: string }).path : writtenFile(task)?.path;

/** `where` names the other task. */
export function clashOf(task: Task, other: Task, where: () => string): Problem | undefined {
  const kinds = [task.module, other.module];
  if (task.module !== other.module) {
    const path = pathOf(task);
    // Lines are commented out only once, when a file is adopted.
    if (!path || path !== pathOf(other) || !kinds.includes('file') || kinds.includes('comment'))
      return undefined;
    return {
      cause: `${path} cannot have both a ${kinds.join(' and a ')}, as a file task owns all of it; the other is ${where()}`,
      fix: 'keep one of the two tasks; to share a file, use blocks, each with a `marker` of its own',
    };
  }
  const id = resourceId(task);
  if (id === undefined || id !== resourceId(other)) return undefined;
  if (['file', 'block'].includes(task.module)) {
    return {
      cause: `the ${id} is also written by ${where()}`,
      fix: 'override that template, or give this block a `marker` of its own',
    };
  }
  if (['command', 'service'].includes(task.module) || isDeepStrictEqual(task.params, other.params))
    return undefined;
  return { cause: `the ${id} is given other settings by ${where()}`, fix: 'keep one of the two tasks' };
}

export function refuseClashes(rendered: { task: Task; definition: Definition }[]): void {
  const bySubject = new Map<string, typeof rendered>();
  for (const { task, definition } of rendered) {
    const subject = pathOf(task) ?? resourceId(task);
    if (subject === undefined) continue;
    const earlier = bySubject.get(subject) ?? [];
    for (const other of earlier) {
      const clash = clashOf(task, other.task, () => `the task at ${other.definition.at()}`);
      if (clash) throw new Refusal({ ...clash, place: definition.at() });
    }
    bySubject.set(subject, [...earlier, { task, definition }]);
  }
}
