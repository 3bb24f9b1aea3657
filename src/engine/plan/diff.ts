// What a plan shows of a file. Plans end up in logs and in pull requests, so it never shows a line of the owner's
// that stays, nor anything read from a file that others may not read.
import { FILE_HEADERS_ONLY, formatPatch, structuredPatch } from 'diff';
import type { FileState } from '../../openbsd/files.ts';
import type { FileChange } from '../modules/module.ts';
import { hideSecrets, holdsSecret } from '../modules/secrets.ts';
import type { Task } from '../modules/task.ts';

const DIFF_MILLISECONDS = 2000;

/** Some lines of a file, and how many stand above them. */
interface Excerpt {
  text: string;
  above?: number;
}

export interface FileView {
  diff?: string | undefined;
  /** Why the diff leaves something out. */
  note?: string | undefined;
}

function patch(names: [string, string], before: Excerpt, after: Excerpt, context: number): string {
  const options = { context, timeout: DIFF_MILLISECONDS };
  const found = structuredPatch(...names, before.text, after.text, undefined, undefined, options);
  if (!found) return '(too many changes to show)\n';
  for (const hunk of found.hunks) {
    hunk.oldStart += before.above ?? after.above ?? 0;
    hunk.newStart += after.above ?? before.above ?? 0;
  }
  return formatPatch(found, FILE_HEADERS_ONLY);
}

export function unifiedDiff(oldName: string, newName: string, before: string, after: string): string {
  return patch([oldName, newName], { text: before }, { text: after }, 3);
}

const paramsOf = (task: Task | undefined) => (task?.params ?? {}) as { content?: string; marker?: string };
const isPrivate = (state: FileState | undefined) =>
  state !== undefined && (parseInt(state.mode, 8) & 0o004) === 0;

/** The part of a file that a task owns: its block with the markers, or else all of it. */
function ownedPart(task: Task, state: FileState | undefined): Excerpt {
  const text = state?.content.toString() ?? '';
  if (task.module !== 'block') return { text };
  const lines = text.split(/(?<=\n)/);
  const name = ['ocpgw', paramsOf(task).marker].filter(Boolean).join(' ');
  const [begin = -1, end = -1] = ['BEGIN', 'END'].map((word) =>
    lines.findIndex((line) => line.trim() === `# ${word} ${name}`),
  );
  return begin < 0 || end < begin
    ? { text: '' }
    : { text: lines.slice(begin, end + 1).join(''), above: begin };
}

/** An excerpt without the lines that no built-in role has rendered. */
function renderedOnly({ text, above }: Excerpt, task: Task | undefined): Excerpt {
  const rendered = new Set(task?.builtIn ? paramsOf(task).content?.split('\n') : []);
  const isOurs = (line: string) => rendered.has(line.replace(/\n$/, '')) || /^# (BEGIN|END) ocpgw/.test(line);
  return {
    text: text
      .split(/(?<=\n)/)
      .filter(isOurs)
      .join(''),
    above,
  };
}

/** `previous` is the task as it was last applied, and `secrets` are the values of then and of now. */
export function viewFile(
  change: FileChange,
  task: Task,
  previous: Task | undefined,
  secrets: string[],
): FileView {
  const { path, before, after } = change;
  if (before && after && before.content.equals(after.content)) return {};
  if (change.secret || holdsSecret(paramsOf(previous).content ?? ''))
    return { note: 'holds a secret, not shown' };
  const hidden = isPrivate(before) || isPrivate(after);
  if (hidden && !(task.builtIn && task.module !== 'comment'))
    return { note: 'others may not read it, not shown' };

  const [old, next] = [ownedPart(task, before), ownedPart(task, after)];
  if (old.text === next.text && old.above !== next.above)
    return { note: `our block moves to line ${(next.above ?? 0) + 1}` };
  const [from, to] = hidden ? [renderedOnly(old, previous), renderedOnly(next, task)] : [old, next];
  const omits = from.text !== old.text || to.text !== next.text;
  const masked = ({ text, above }: Excerpt) => ({ text: hideSecrets(text, secrets), above });
  const names: [string, string] = [before ? path : '/dev/null', after ? path : '/dev/null'];
  return {
    // Around a single line, the context would be the owner's.
    diff:
      from.text === to.text
        ? undefined
        : patch(names, masked(from), masked(to), ['file', 'block'].includes(task.module) ? 3 : 0),
    note: omits ? 'others may not read it, so lines that are not ours are not shown' : undefined,
  };
}
