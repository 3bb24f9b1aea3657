import { moduleOf } from './index.ts';

/** A task with its variables filled in: plain data, as the manifest stores it. */
export interface Task {
  role: string;
  name: string;
  module: string;
  params: unknown;
  handler: boolean;
  notify: string[];
  tags: string[];
  keepIf?: string | undefined;
  warn?: string | undefined;
  /** Set if none of its text comes from the user's roles or templates, which may hold secrets. */
  builtIn?: boolean | undefined;
  /** What was there before this task first ran. */
  origin?: unknown;
  /** Whether `keepIf` held already then. */
  reliedOn?: boolean | undefined;
}

/** Set for a task that leaves something behind on the gateway. */
export function resourceId(task: Task): string | undefined {
  const { resource } = moduleOf(task);
  return resource && !task.handler ? `${task.module} ${resource.id(task.params)}` : undefined;
}

/** The path and the validator of a task that writes a file. */
export function writtenFile({ module, params }: Task): { path: string; validate?: string } | undefined {
  return ['file', 'block', 'comment', 'line'].includes(module)
    ? (params as { path: string; validate?: string })
    : undefined;
}
