import { readFileSync } from 'node:fs';
import { asset } from '../lib/assets.ts';
import { Refusal } from '../lib/errors.ts';
import type { Fact } from './fact.ts';
import { sh } from './shell.ts';
import { cannotRead } from './unreadable.ts';

export interface Attributes {
  /** Four octal digits. */
  mode: string;
  owner: string;
  group: string;
}

export interface FileState extends Attributes {
  content: Buffer;
  /** The file that holds the content: the path itself, or the target of its symbolic link. */
  target: string;
}

const READER = sh`perl -e ${readFileSync(asset('src/openbsd/read-files.pl'), 'utf8')} --`;

function parseAttributes(line: string): Attributes {
  const [mode = '', owner = '', group = ''] = line.trim().split(' ');
  return { mode: mode.padStart(4, '0'), owner, group };
}

function unreadable(path: string, stderr: string): Refusal {
  return new Refusal({
    place: path,
    cause: 'cannot be read on the gateway',
    detail: stderr,
    fix: 'move what is there out of the way, or fix the link',
  });
}

export function fileState(path: string): Fact<FileState | undefined> {
  return {
    command: path,
    reader: READER,
    parse({ status, stdout, stderr }) {
      if (status !== 0) throw unreadable(path, stderr);
      if (stdout.length === 0) return undefined;
      const first = stdout.indexOf('\n');
      const second = stdout.indexOf('\n', first + 1);
      return {
        target: stdout.toString('utf8', 0, first),
        ...parseAttributes(stdout.toString('utf8', first + 1, second)),
        content: stdout.subarray(second + 1),
      };
    },
  };
}

export function directoryState(path: string): Fact<Attributes | undefined> {
  return {
    command: `${path}/.`,
    reader: READER,
    parse({ status, stdout, stderr }) {
      if (status !== 0) throw unreadable(path, stderr);
      return stdout.length === 0 ? undefined : parseAttributes(stdout.toString());
    },
  };
}

/** Kilobytes free on the file system that holds a directory. */
export function freeSpace(directory: string): Fact<number> {
  return {
    command: sh`df -kP ${directory}`,
    parse(output) {
      const free = /(-?\d+)\s+\d+%/.exec(output.stdout.toString())?.[1];
      if (free === undefined) throw cannotRead(`the free space of ${directory}`, `df ${directory}`, output);
      return Number(free);
    },
  };
}

export function sameAttributes(a: Attributes, b: Attributes): boolean {
  return a.mode === b.mode && a.owner === b.owner && a.group === b.group;
}

export function sameFile(a: FileState | undefined, b: FileState | undefined): boolean {
  if (!a || !b) return a === b;
  return a.target === b.target && sameAttributes(a, b) && a.content.equals(b.content);
}

/** A command that writes these bytes. Plain text needs no process: print is built into the shell. */
export function writeCommand(path: string, content: Buffer | string): string {
  const bytes = Buffer.from(content);
  const text = bytes.toString('latin1');
  return /^[\t\n -~]*$/.test(text)
    ? sh`print -rn -- ${text} >${path}`
    : sh`print -r -- ${bytes.toString('base64').replace(/.{76}/g, '$&\n')} | b64decode -r >${path}`;
}
