import { readFileSync } from 'node:fs';
import { asset } from '../assets.ts';
import type { Fact } from '../openbsd/fact.ts';

/** Whole lines of a file, counted from 1. */
export interface Span {
  path: string;
  line: number;
  last: number;
}

/** A gateway's configuration files by path, one character to a byte, and what each include pattern matched. */
export interface Sources {
  files: Map<string, string>;
  /** For each file, what reads it: `pf`, `relayd`, `unbound`, `interfaces` and so on. */
  readers: Map<string, string>;
  globs: Map<string, string[]>;
}

export const sources: Fact<Sources> = {
  command: readFileSync(asset('src/site/read-config.sh'), 'utf8'),
  parse({ status, stdout, stderr }) {
    if (status !== 0) throw new Error(`cannot read the gateway's configuration: ${stderr.trim()}`);
    const found: Sources = { files: new Map(), readers: new Map(), globs: new Map() };
    for (const record of stdout.toString('latin1').split('\x01').slice(1)) {
      const [, kind = '', name = '', text = ''] = /^(\w+) ([^\n]*)\n(.*)$/s.exec(record) ?? [];
      if (kind === 'glob') {
        found.globs.set(name, text.split('\n').filter(Boolean));
      } else {
        found.files.set(name, text);
        found.readers.set(name, kind);
      }
    }
    return found;
  },
};

const OUR_BLOCK = /^[ \t]*# BEGIN ocpgw( \S+|)[ \t\r]*\n.*?^[ \t]*# END ocpgw\1[ \t]*$/gms;

export const isOurFile = (text: string) => text.startsWith('# Written by ocpgw-provision');

export const hasAdoptedLines = (text: string) => /^#ocpgw-adopted# /m.test(text);

export function ourPart(text: string): string {
  return isOurFile(text) ? text : (text.match(OUR_BLOCK) ?? []).map((block) => `${block}\n`).join('');
}

/** The owner's part, less the given spans. What is left out leaves blank lines, so that numbers hold. */
export function ownersPart({ files, ...rest }: Sources, without: Span[]): Sources {
  const owners = new Map<string, string>();
  for (const [path, text] of files) {
    if (isOurFile(text)) continue;
    const lines = text.replace(OUR_BLOCK, (block) => block.replace(/[^\n]/g, '')).split('\n');
    for (const span of without) if (span.path === path) lines.fill('', span.line - 1, span.last);
    owners.set(path, lines.join('\n'));
  }
  return { ...rest, files: owners };
}

export function linesOf({ files }: Sources, { path, line, last }: Span): string[] {
  return (files.get(path) ?? '').split('\n').slice(line - 1, last);
}

/** For people: bytes read as UTF-8. */
export const readable = (bytes: string) => Buffer.from(bytes, 'latin1').toString();
