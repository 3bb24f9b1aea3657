// The text that the build puts in the place of src/engine/language/precompiled.ts.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Handlebars from 'handlebars';
import { LineCounter, parseDocument } from 'yaml';

const textsIn = (folder, ending) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(ending))
    .sort()
    .map((name) => readFileSync(join(folder, name), 'utf8'));

const stringsOf = (value) =>
  typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsOf);

/** Nothing for a broken file, which is left for the command to explain. */
function parsed(text) {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true });
  if (document.errors.length > 0) return [];
  const starts = ['tasks', 'handlers'].flatMap((list) =>
    (document.get(list)?.items ?? []).map(({ range }, index) => [
      [list, index],
      lineCounter.linePos(range[0]),
    ]),
  );
  return [[text, { data: document.toJS(), starts: Object.fromEntries(starts) }]];
}

function compiled(text) {
  try {
    return `[${JSON.stringify(text)}, ${Handlebars.precompile(text, { strict: true, noEscape: true })}]`;
  } catch {
    return [];
  }
}

export function precompile(root) {
  const documents = ['playbooks', 'roles']
    .flatMap((name) => textsIn(join(root, name), '.yaml'))
    .flatMap(parsed);
  const templates = new Set([
    ...textsIn(join(root, 'roles'), '.hbs'),
    ...documents.flatMap(([, { data }]) => stringsOf(data)).filter((text) => text.includes('{{')),
  ]);
  return `export const documents = new Map(${JSON.stringify(documents)});
export const templates = new Map([${[...templates].flatMap(compiled)}]);`;
}
