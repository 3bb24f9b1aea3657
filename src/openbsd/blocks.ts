// Marked blocks in files that we share with their owner. Text here is latin1, so that any byte survives.
import { Refusal } from '../lib/errors.ts';

export interface Block {
  /** The file, for messages. */
  place: string;
  marker?: string | undefined;
}

export interface Placement {
  position: 'top' | 'bottom';
  before?: string | undefined;
  /** Set for a program that ignores a last line without a newline. Adding the newline would activate that line. */
  keepUnterminated?: boolean;
  /** Bring a block to this place if it is below `before`, or away from `position`. Otherwise it stays where it is. */
  pinned?: boolean | undefined;
}

/** The lines of a block's two markers. */
interface Span {
  begin: number;
  end: number;
}

// Stands first in a block that needed a newline in front of it, so that removal can take that back too.
export const ADDED_NEWLINE = '# (the line above this block had no newline)\n';

export const splitLines = (text: string) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
const terminated = (text: string) => (text === '' || text.endsWith('\n') ? text : `${text}\n`);
export const markerLine = (word: string, { marker }: Block) => `# ${word} ocpgw${marker ? ` ${marker}` : ''}`;
const opens = (line = '') => /^# BEGIN ocpgw( \S+)?$/.test(line.trim());
const closes = (line = '') => /^# END ocpgw( \S+)?$/.test(line.trim());
export const isInert = (line: string) => /^[ \t]*(#|\r?\n|$)/.test(line);

function locate(lines: string[], block: Block): Span | undefined {
  const [opening, closing] = [markerLine('BEGIN', block), markerLine('END', block)];
  const found = lines.flatMap((line, index) => ([opening, closing].includes(line.trim()) ? [index] : []));
  const [begin, end] = found;
  if (begin === undefined) return undefined;
  const stray = found.find((index, nth) => lines[index]?.trim() !== [opening, closing][nth]);
  if (stray === undefined && end !== undefined) return { begin, end };
  const line = stray ?? begin;
  const twice = found.some((index) => index < line && lines[index]?.trim() === lines[line]?.trim());
  throw new Refusal({
    place: `${block.place}:${line + 1}`,
    cause: `the marker "${lines[line]?.trim()}" ${twice ? 'is doubled' : 'stands alone'}, so it is not clear which lines are ours`,
    fix: `leave one "${opening}" and one "${closing}" around our lines, or remove the markers and our lines`,
  });
}

/** For each line, whether it is part of a block of ours, whatever the marker. */
export function inBlocks(lines: string[]): boolean[] {
  let inside = false;
  return lines.map((line) => {
    const ours = inside || opens(line);
    inside = ours && !closes(line);
    return ours;
  });
}

export function insertionPoint(lines: string[], { position, before, keepUnterminated }: Placement): number {
  const top = lines[0]?.startsWith('#!') ? 1 : 0;
  const ours = inBlocks(lines);
  if (before !== undefined) {
    const index = lines.findIndex((line, at) => !ours[at] && line.trim() === before.trim());
    // If that line has been deleted, put the block at the top, which is above whatever replaced it.
    return index < 0 ? top : index;
  }
  if (position === 'top') return top;
  const asleep = keepUnterminated && lines.at(-1)?.endsWith('\n') === false && !ours.at(-1);
  return asleep ? lines.length - 1 : lines.length;
}

/** Comments and blank lines between a block and its place change nothing, so they are no reason to move it. */
function isInPlace(lines: string[], { begin, end }: Span, placement: Placement): boolean {
  const others = lines.toSpliced(begin, end + 1 - begin);
  const at = insertionPoint(others, placement);
  if (placement.before !== undefined && begin <= at) return true;
  return others.slice(Math.min(at, begin), Math.max(at, begin)).every(isInert);
}

export function readBlock(text: string, block: Block): string | undefined {
  const lines = splitLines(text);
  const span = locate(lines, block);
  return span && lines.slice(span.begin + 1, span.end).join('');
}

export function putBlock(text: string, block: Block, body: string, placement: Placement): string {
  const lines = splitLines(text);
  const span = locate(lines, block);
  if (span && placement.pinned && !isInPlace(lines, span, placement)) {
    return putBlock(removeBlock(text, block), block, body, placement);
  }
  if (span) {
    const first = span.begin + (lines[span.begin + 1] === ADDED_NEWLINE ? 2 : 1);
    lines.splice(first, span.end - first, terminated(body));
    return lines.join('');
  }
  const at = insertionPoint(lines, placement);
  const head = lines.slice(0, at).join('');
  // The note belongs to the block that directly follows the owner's line.
  const inherited = opens(lines[at]) && lines[at + 1] === ADDED_NEWLINE;
  const tail = inherited ? lines.slice(at).toSpliced(1, 1) : lines.slice(at);
  const note = inherited || head !== terminated(head) ? ADDED_NEWLINE : '';
  const ours = `${markerLine('BEGIN', block)}\n${note}${terminated(body)}${markerLine('END', block)}\n`;
  return terminated(head) + ours + tail.join('');
}

export function removeBlock(text: string, block: Block, leave = ''): string {
  const lines = splitLines(text);
  const span = locate(lines, block);
  if (!span) return text;
  const head = lines.slice(0, span.begin).join('');
  const tail = [...splitLines(terminated(leave)), ...lines.slice(span.end + 1)];
  if (lines[span.begin + 1] === ADDED_NEWLINE) {
    if (tail.length === 0) return head.slice(0, -1);
    if (opens(tail[0])) tail.splice(1, 0, ADDED_NEWLINE);
  }
  return head + tail.join('');
}
