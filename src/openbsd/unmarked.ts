// Lines of ours whose markers have been deleted.
import { Refusal } from '../lib/errors.ts';
import { ADDED_NEWLINE, type Block, inBlocks, isInert, markerLine, readBlock, splitLines } from './blocks.ts';

/**
 * The owner may have written the same line, such as a sysctl. Only a line that names our files or our alias is
 * surely ours.
 */
const namesUs = (line: string) => /ocpgw/.test(line);
const isTelling = (line: string) => namesUs(line) || /^inet6? alias /.test(line);

function read(text: string, body: string) {
  const lines = splitLines(text);
  const marked = inBlocks(lines);
  const written = splitLines(body).map((line) => line.trim());
  return {
    lines,
    /** The lines outside all blocks, each with its place in `lines`. */
    loose: lines.flatMap((line, index) => (marked[index] ? [] : { line: line.trim(), index })),
    wanted: written.filter((line) => !isInert(line)),
    comments: new Set([ADDED_NEWLINE.trim(), ...written.filter((line) => line !== '' && isInert(line))]),
  };
}

/**
 * Finds `body` without its markers, if it is certain which lines those are: all of them stand together, once,
 * and they are telling, or the file is one that we made (`made`) and has nothing else.
 */
function findUnmarked(text: string, block: Block, body: string, made: boolean) {
  if (text.includes(`${markerLine('BEGIN', block)}\n`) || readBlock(text, block) !== undefined)
    return undefined;
  const { lines, loose, wanted, comments } = read(text, body);
  const candidates = loose.filter(({ line }) => line !== '' && !comments.has(line));
  if (!wanted.some(isTelling) && !(made && candidates.length === wanted.length)) return undefined;
  const [start, other] = candidates.flatMap((_, at) =>
    wanted.every((line, offset) => candidates[at + offset]?.line === line) ? at : [],
  );
  if (start === undefined || other !== undefined) return undefined;

  let [begin, end] = [candidates[start]!.index, candidates[start + wanted.length - 1]!.index + 1];
  if (inBlocks(lines).slice(begin, end).includes(true)) return undefined;
  while (comments.has(lines[begin - 1]?.trim() ?? '')) begin--;
  while (comments.has(lines[end]?.trim() ?? '')) end++;
  const ours = lines.slice(begin, end).join('').replace(/\n?$/, '\n');
  const marked = `${markerLine('BEGIN', block)}\n${ours}${markerLine('END', block)}\n`;
  return {
    above: lines.slice(0, begin).join(''),
    count: end - begin,
    marked,
    below: lines.slice(end).join(''),
  };
}

/** The text with the markers back around our lines. */
export function markAgain(text: string, block: Block, body: string, made: boolean): string {
  const found = findUnmarked(text, block, body, made);
  return found ? found.above + found.marked + found.below : text;
}

/** For reading only: our lines are blanked, and follow as a block at the end, so every other line keeps its number. */
export function setApart(text: string, block: Block, body: string, made: boolean): string {
  const found = findUnmarked(text, block, body, made);
  if (!found) return text;
  return (found.above + '\n'.repeat(found.count) + found.below).replace(/\n?$/, '\n') + found.marked;
}

/** Refuses a file with lines of `body` outside the markers: they would be doubled, or name a file that has gone. */
export function refuseStrays(text: string, block: Block, body: string): void {
  const { loose, wanted } = read(text, body);
  const present = readBlock(text, block) !== undefined;
  const telling = wanted.filter(present ? namesUs : isTelling);
  const strays = loose.filter(({ line }) => telling.includes(line));
  if (!strays[0]) return;
  const [opening, closing] = [markerLine('BEGIN', block), markerLine('END', block)];
  // Lines next to one that is surely ours are most likely ours too.
  const near = loose.filter(
    ({ line, index }) =>
      wanted.includes(line) && strays.some((stray) => Math.abs(stray.index - index) <= wanted.length),
  );
  throw new Refusal({
    place: `${block.place}:${strays[0].index + 1}`,
    cause: present
      ? `lines of ours also stand outside "${opening}" and "${closing}"`
      : `"${opening}" and "${closing}" are gone, and it is not clear which lines are ours`,
    detail: near.map(({ line, index }) => `${index + 1}: ${line}`).join('\n'),
    fix: present
      ? 'delete these lines, but for any that you wrote yourself, and run this again'
      : [
          'bring these lines together, without any of your own and without second copies',
          `put "${opening}" above them and "${closing}" below them, and run this again`,
        ].join('\n'),
  });
}
