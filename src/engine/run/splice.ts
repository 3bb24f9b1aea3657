// A small change to a large file, such as a resolver's configuration with a blocklist in it, need not travel whole.
import { createHash } from 'node:crypto';
import { type FileState, writeCommand } from '../../openbsd/files.ts';
import { sh } from '../../openbsd/shell.ts';

const LARGE_BYTES = 100_000;

/** Prints the first bytes of one file, all of another, and then the last bytes of the first. */
const SPLICE = `($head, $tail) = splice(@ARGV, 0, 2); undef $/; ($old, $middle) = (scalar <>, scalar <>);
print substr($old, 0, $head), $middle, substr($old, length($old) - $tail)`;

export const sha256 = (content: Buffer | string) => createHash('sha256').update(content).digest('hex');

/** A command that writes `content`. It fails if it draws on `base`, and that is no longer on the gateway as it was. */
export function spliceCommand(path: string, content: Buffer, base: FileState | undefined): string {
  if (!base || content.length < LARGE_BYTES) return writeCommand(path, content);
  const old = base.content;
  const most = Math.min(old.length, content.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === content[head]) head++;
  while (head + tail < most && old[old.length - 1 - tail] === content[content.length - 1 - tail]) tail++;
  if (head + tail === 0) return writeCommand(path, content);
  const middle = `${path}.middle`;
  return [
    writeCommand(middle, content.subarray(head, content.length - tail)),
    sh`perl -e ${SPLICE} ${head} ${tail} ${base.target} ${middle} >${path}`,
    sh`[ "$(sha256 -q ${path})" = ${sha256(content)} ]`,
  ].join('\n');
}
