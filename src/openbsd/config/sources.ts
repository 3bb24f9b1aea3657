import { readFileSync } from 'node:fs';
import { asset } from '../../lib/assets.ts';
import { Refusal } from '../../lib/errors.ts';
import { once } from '../../lib/once.ts';
import type { Fact, Output } from '../fact.ts';
import { sh } from '../shell.ts';
import { cannotRead } from '../unreadable.ts';

/** Whole lines of a file, counted from 1. */
export interface Span {
  path: string;
  line: number;
  last: number;
}

/** A gateway's configuration files by path, one character to a byte, and what each include pattern matched. */
export interface Sources {
  files: Map<string, string>;
  /** For each file, what reads it: `pf`, `relayd`, `interfaces` and so on. */
  readers: Map<string, string>;
  globs: Map<string, string[]>;
}

const READER = sh`perl -e ${readFileSync(asset('src/openbsd/config/read-config.pl'), 'utf8')} --`;

/** Some of the owner's files. `perl` names them, with the functions of read-config.pl. */
export function configFiles(perl: string): Fact<Sources> {
  // A block list makes the output tens of megabytes, and one plan asks for it many times.
  return { command: perl, reader: READER, parse: once(parseRecords) };
}

export const systemFiles = configFiles(String.raw`show("/etc/rc.conf.local", "rc");
show("/etc/sysctl.conf", "rc");
show("/etc/resolv.conf", "resolver");
opendir(my $etc, "/etc") or die "/etc: $!\n";
show("/etc/$_", "interfaces", undef, qr/(pass|key|psk)[ \t]+("[^"\n]*"|\047[^\047\n]*\047|[^ \t\n]+)/)
    for sort grep /^hostname\..*([0-9]|:.[a-f])\z/, readdir $etc;`);

export function joinSources(parts: Sources[]): Sources {
  return {
    files: new Map(parts.flatMap(({ files }) => [...files])),
    readers: new Map(parts.flatMap(({ readers }) => [...readers])),
    globs: new Map(parts.flatMap(({ globs }) => [...globs])),
  };
}

/** read-config.pl describes the records. */
function parseRecords(output: Output): Sources {
  if (output.status !== 0) throw cannotRead('the configuration files', 'perl -e 1', output);
  const found: Sources = { files: new Map(), readers: new Map(), globs: new Map() };
  for (const escaped of output.stdout.toString('latin1').split('\x01').slice(1)) {
    const record = escaped.replaceAll('\x02A', '\x01').replaceAll('\x02B', '\x02');
    const [heading = '', kind = '', name = ''] = /^(\w+) ([^\n]*)\n/.exec(record) ?? [];
    const text = record.slice(heading.length);
    if (kind === 'unreadable') throw unreadable(name, text);
    if (kind === 'oversize') throw oversize(name, text);
    if (kind === 'glob') {
      found.globs.set(name, text.split('\n').filter(Boolean));
    } else {
      found.files.set(name, text);
      found.readers.set(name, kind);
    }
  }
  return found;
}

function unreadable(path: string, reason: string): Refusal {
  return new Refusal({
    place: readable(path),
    cause: `cannot be read on the gateway: ${reason}`,
    fix: 'make it a file that root can read, or remove it and any line that includes it',
  });
}

function oversize(path: string, megabytes: string): Refusal {
  return new Refusal({
    place: readable(path),
    cause: `with this file the gateway's configuration is over ${megabytes} MB, which is more than can be checked`,
    fix: 'move long lists to files that are not configuration: an "rpz:" zonefile for DNS, or "table <name> file" for pf',
  });
}

const OUR_BLOCK = /^[ \t]*# BEGIN ocpgw( \S+|)[ \t\r]*\n.*?^[ \t]*# END ocpgw\1[ \t]*$/gms;

export const isOurFile = (text: string) => /^(#!.*\n)?# Written by ocpgw-provision/.test(text);

export const hasAdoptedLines = (text: string) => /^#ocpgw-adopted# /m.test(text);

export function ourPart(text: string): string {
  return isOurFile(text) ? text : (text.match(OUR_BLOCK) ?? []).map((block) => `${block}\n`).join('');
}

/** The owner's part, less the given spans. What is left out leaves blank lines, so that numbers hold. */
export function ownersPart({ files, ...rest }: Sources, without: Span[]): Sources {
  const owners = new Map<string, string>();
  for (const [path, text] of files) {
    if (isOurFile(text)) continue;
    const kept = text.replace(OUR_BLOCK, (block) => block.replace(/[^\n]/g, ''));
    const spans = without.filter((span) => span.path === path);
    owners.set(path, spans.length > 0 ? blanked(kept, spans) : kept);
  }
  return { ...rest, files: owners };
}

function blanked(text: string, spans: Span[]): string {
  const lines = text.split('\n');
  for (const { line, last } of spans) lines.fill('', line - 1, last);
  return lines.join('\n');
}

export function linesOf({ files }: Sources, { path, line, last }: Span): string[] {
  return (files.get(path) ?? '').split('\n', last).slice(line - 1);
}

/** For people: bytes read as UTF-8. */
export const readable = (bytes: string) => Buffer.from(bytes, 'latin1').toString();
