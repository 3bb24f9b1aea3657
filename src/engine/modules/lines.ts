// Single lines in a file that we share with its owner, for `line` and `authorized_key`. Such a line has no
// markers, so the manifest keeps the lines that it displaced. Text here is latin1, so that any byte survives.
import { createHash } from 'node:crypto';
import { Refusal } from '../../lib/errors.ts';
import { inBlocks, insertionPoint, splitLines } from '../../openbsd/blocks.ts';
import type { Attributes } from '../../openbsd/files.ts';
import { type Change, changeFile, type ModuleContext, plannedFile } from './module.ts';

export interface Line {
  path: string;
  /** Unset if every line that matches is to go. */
  text: string | undefined;
  matches(line: string): boolean;
  before?: string | undefined;
  secret?: boolean;
}

/** Where a line of the owner's stood: its index, and the digest of the line above it. */
interface Place {
  at: number;
  above: string;
}

export interface LineOrigin {
  existed: boolean;
  /** Whether the file's last line had no newline. */
  unterminated: boolean;
  /** The lines that matched, in base64. */
  content: string;
  places: Place[];
}

const terminated = (line: string) => (line.endsWith('\n') ? line : `${line}\n`);
const asText = (line: string) =>
  Buffer.from(line, 'latin1')
    .toString()
    .replace(/\r?\n$/, '');
const isLine = (line: string, text: string) => asText(line).trimEnd() === text.trimEnd();

/** take-back.sh knows a line by this, so that no line of a private file is on its command line. */
const digestOf = (line = '') => createHash('sha256').update(terminated(line), 'latin1').digest('hex');

const linesOf = (content: Buffer | undefined): string[] => splitLines(content?.toString('latin1') ?? '');

/** The indexes of the lines that match. Those in our blocks belong to other tasks. */
function matching(lines: string[], wanted: Line): number[] {
  const ours = inBlocks(lines);
  return lines.flatMap((line, at) => (!ours[at] && wanted.matches(asText(line)) ? [at] : []));
}

export function originIn(content: Buffer | undefined, wanted: Line): LineOrigin {
  const lines = linesOf(content);
  const found = matching(lines, wanted);
  return {
    existed: content !== undefined,
    unterminated: lines.at(-1)?.endsWith('\n') === false,
    content: Buffer.from(found.map((at) => lines[at]).join(''), 'latin1').toString('base64'),
    places: found.map((at) => ({ at, above: digestOf(lines[at - 1]) })),
  };
}

export function lineOrigin(wanted: Line, context: ModuleContext): LineOrigin {
  // A file that an earlier line or block has just made is not the owner's.
  const unwritten = { ...context, earlier: context.earlier.filter(({ file }) => !file) };
  const existed = plannedFile(unwritten, wanted.path) !== undefined;
  return { ...originIn(plannedFile(context, wanted.path)?.content, wanted), existed };
}

function joined(lines: string[]): Buffer {
  return Buffer.from(
    lines.map((line, at) => (at < lines.length - 1 ? terminated(line) : line)).join(''),
    'latin1',
  );
}

function refuseRivals(wanted: Line, lines: string[], found: number[], context: ModuleContext): void {
  const { path, text } = wanted;
  const place = `${context.name}:${path}`;
  if (text !== undefined && found.length > 1) {
    throw new Refusal({
      place,
      cause: `lines ${found.map((at) => at + 1).join(', ')} all match, so it is not clear which one the task is to set`,
      fix: 'leave one of them in the file, or give a `line` task a `match` that finds only one',
    });
  }
  const written = context.earlier.flatMap(({ file }) => (file?.path === path && file.shared?.added) || []);
  const contested = (line: string) => written.includes(digestOf(line)) && !(text && isLine(line, text));
  if (found.some((at) => contested(lines[at] ?? '')) && context.recorded === undefined)
    throw new Refusal({
      place,
      cause: 'two tasks set the same line',
      fix: 'remove one, or narrow its `match`',
    });
}

/** `attributes` are for a file that has to be created. */
export function setLine(wanted: Line, attributes: Attributes, context: ModuleContext): Change[] {
  const { path, text, before } = wanted;
  const file = plannedFile(context, path);
  const lines = linesOf(file?.content);
  const found = matching(lines, wanted);
  refuseRivals(wanted, lines, found, context);
  const old = found.map((at) => lines[at] ?? '');
  if (text === undefined ? old.length === 0 : old.some((line) => isLine(line, text))) return [];

  const added = text === undefined ? [] : [Buffer.from(`${text}\n`).toString('latin1')];
  const placement = {
    position: 'bottom',
    before,
    keepUnterminated: path.startsWith('/etc/hostname.'),
  } as const;
  const edited = lines.filter((_, at) => !found.includes(at));
  edited.splice(found[0] ?? insertionPoint(lines, placement), 0, ...added);
  const after = { ...(file ?? { target: path, ...attributes }), content: joined(edited) };
  return changeFile(context, path, after, wanted.secret, {
    added: added.map(digestOf),
    removed: old.map(digestOf),
  });
}

/** Where a line goes back: below the line that was above it, or else at its old number. */
function placeOf(lines: string[], { at, above }: Place): number {
  if (at === 0) return 0;
  const places = lines.flatMap((line, index) => (digestOf(line) === above ? [index + 1] : []));
  const ours = inBlocks(lines);
  let [place = Math.min(at, lines.length)] = places.sort((a, b) => Math.abs(a - at) - Math.abs(b - at));
  while (ours[place - 1] && ours[place]) place++;
  return place;
}

/** Gives back the displaced lines, unless the owner has set that line to something else since. */
export function unsetLine(wanted: Line, origin: LineOrigin, context: ModuleContext): Change[] {
  const { path, text } = wanted;
  const file = plannedFile(context, path);
  if (!file) return [];
  const lines = linesOf(file.content);
  const found = matching(lines, wanted);
  const back = linesOf(Buffer.from(origin.content, 'base64'));
  let removed: string[] = [];

  if (text === undefined) {
    if (found.length > 0) return [];
    origin.places.forEach((place, index) => lines.splice(placeOf(lines, place), 0, back[index] ?? ''));
  } else {
    const at = found.find((index) => isLine(lines[index] ?? '', text));
    if (at === undefined || back.some((line) => isLine(line, text))) return [];
    removed = lines.splice(at, 1, ...back);
    if (origin.unterminated && back.length === 0 && at === lines.length)
      lines.push(lines.pop()?.replace(/\n$/, '') ?? '');
  }
  const content = joined(lines);
  const after = content.length === 0 && !origin.existed ? undefined : { ...file, content };
  return changeFile(context, path, after, wanted.secret, {
    added: back.map(digestOf),
    removed: removed.map(digestOf),
  });
}
