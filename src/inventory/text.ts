import { isUtf8 } from 'node:buffer';
import { closeSync, openSync, readSync } from 'node:fs';
import { messageOf, Refusal } from '../errors.ts';

export type Encoding = 'utf8' | 'utf16le' | 'utf16be' | 'latin1';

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

/** By YAML's rule for the first two bytes. Latin-1 stands for any other 8-bit text: it survives an edit. */
export function encodingOf(bytes: Buffer): Encoding {
  const whole = bytes.length % 2 === 0;
  if (whole && (bytes[0] === 0xff || bytes[1] === 0)) return 'utf16le';
  if (whole && (bytes[0] === 0xfe || bytes[0] === 0)) return 'utf16be';
  return isUtf8(bytes) ? 'utf8' : 'latin1';
}

/** A byte order mark stays in the text, so that `encode` gives it back. */
export function decode(bytes: Buffer): string {
  const encoding = encodingOf(bytes);
  return encoding === 'utf16be' ? Buffer.from(bytes).swap16().toString('utf16le') : bytes.toString(encoding);
}

export function encode(text: string, encoding: Encoding): Buffer {
  return encoding === 'utf16be' ? Buffer.from(text, 'utf16le').swap16() : Buffer.from(text, encoding);
}
