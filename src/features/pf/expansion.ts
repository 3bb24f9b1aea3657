import { readFileSync } from 'node:fs';
import { asset } from '../../lib/assets.ts';
import { once } from '../../lib/once.ts';
import type { Fact, Output } from '../../openbsd/fact.ts';
import { parsePrintedRule, type PrintedRule } from './printed.ts';

/** What pfctl makes of pf.conf. */
export interface Expansion {
  /** pfctl's complaint, if the file does not parse. */
  error?: string | undefined;
  /** The rules that each statement gives, by `PATH:LINE`. */
  rules: Map<string, PrintedRule[]>;
  /** The entries of each `<table>`. A negated one starts with `!`. */
  tables: Map<string, string[]>;
}

export const pfExpansion: Fact<Expansion> = {
  command: readFileSync(asset('src/features/pf/expand.sh'), 'utf8'),
  parse: once(parseExpansion),
};

function parseExpansion({ status, stdout, stderr }: Output): Expansion {
  const { rules, tables }: Expansion = { rules: new Map(), tables: new Map() };
  // Not a Refusal: rollback and destroy must work on a gateway whose pf.conf is broken.
  if (status !== 0) return { error: stderr.trim(), rules, tables };

  const paths = new Map<string, string>();
  let current: PrintedRule[] = [];
  for (const line of stdout.toString('latin1').split('\n')) {
    const [, file, path = ''] = /^# file (\d+) (.*)/.exec(line) ?? [];
    const [, markedFile, markedLine] = /^ *match all label "ocpgw (\d+) (\d+)"/.exec(line) ?? [];
    const [, table, entries = ''] = /^table (<[^>]+>).*?\{(.*)\}/.exec(line) ?? [];
    if (file) paths.set(file, path);
    else if (markedFile) rules.set(`${paths.get(markedFile)}:${markedLine}`, (current = []));
    else if (table) tables.set(table, [...(tables.get(table) ?? []), ...addressesIn(entries)]);
    else if (/^ *(pass|block|match|anchor) /.test(line)) current.push(parsePrintedRule(line));
  }
  return { rules, tables };
}

const addressesIn = (entries: string) =>
  entries.match(/(?<!\S)!?[\da-f]*[.:][\da-f.:]*(\/\d+)?|(?<!\S)!?any(\/0)?/g) ?? [];
