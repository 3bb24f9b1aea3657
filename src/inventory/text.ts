import { closeSync, openSync, readSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { messageOf, Refusal } from '../lib/errors.ts';

export const MIB = 1024 * 1024;
export const STDIN = 0;

export function tooLarge(place: string, limit: number): Refusal {
  return new Refusal({
    place,
    cause: `the file is larger than the limit of ${limit / MIB} MiB`,
    fix: 'check that it is the right file',
  });
}

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a directory, not a file',
  EACCES: 'you may not read it',
};

/** Reads no further than the limit, since a pipe or a device tells no size. */
export function readBytes(path: string | typeof STDIN, limit: number, fix: string): Buffer {
  const place = path === STDIN ? 'standard input' : path;
  const bytes = Buffer.allocUnsafe(limit + 1);
  let length = 0;
  try {
    const file = path === STDIN ? STDIN : openSync(path, 'r');
    try {
      for (let got = 1; got > 0 && length <= limit; length += got) {
        got = readSync(file, bytes, length, bytes.length - length, null);
      }
    } finally {
      if (path !== STDIN) closeSync(file);
    }
  } catch (error) {
    const cause = REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    throw new Refusal({ place, cause, fix });
  }
  if (length > limit) throw tooLarge(place, limit);
  return bytes.subarray(0, length);
}

export const decode = (bytes: Buffer): string => legacyHookDecode(bytes);
