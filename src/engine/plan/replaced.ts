// What a file or a line with a secret has replaced very likely held a secret too, often the same one. So that text
// is kept among the gateway's secrets, and the manifest has only a placeholder for it.
import { holdsSecret, secretsIn } from '../modules/secrets.ts';
import { resourceId, type Task } from '../modules/task.ts';
import type { Secrets } from './manifest.ts';
import { sha256 } from './payloads.ts';

const replacedBy = ({ module, origin }: Task) =>
  ['file', 'line'].includes(module) ? (origin as { content: string } | null | undefined) : undefined;

/** The task with the text back in its origin. If the gateway has lost its secrets, there is nothing to put back. */
export function unsealed(task: Task, stored: Secrets): Task {
  const replaced = replacedBy(task);
  const [name] = secretsIn(replaced?.content ?? '');
  if (name === undefined) return task;
  if (name in stored) return { ...task, origin: { ...replaced, content: stored[name] } };
  return { ...task, origin: task.module === 'file' ? null : { ...replaced, content: '', places: [] } };
}

/** The task as a manifest or a plan may hold it, and what must be kept secret for it. */
export function sealed(task: Task, stored: Secrets): { task: Task; secrets: Secrets } {
  const replaced = replacedBy(task);
  if (!replaced?.content) return { task, secrets: {} };
  const name = `replaced.${sha256(resourceId(task)!).slice(0, 16)}`;
  if (!holdsSecret(JSON.stringify(task.params)) && !(name in stored)) return { task, secrets: {} };
  return {
    task: { ...task, origin: { ...replaced, content: `<secret:${name}>` } },
    secrets: { [name]: replaced.content },
  };
}
