import { readable, type Sources } from '../../openbsd/config/sources.ts';
import type { Statement } from '../../openbsd/config/statements.ts';

/** Puts text in the place of a statement's words from `start` up to `end`. With the two equal, it inserts. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** A statement with edits, on one line. What they do not touch keeps the owner's spelling, macros included. */
export function respell({ files }: Sources, statement: Statement, edits: Edit[]): string {
  const { path, words, spellings } = statement;
  const file = files.get(path) ?? '';
  const edited = words.map((word, index) => {
    const inserted = edits.filter(({ start }) => start === index).map(({ text }) => text);
    const kept = edits.some(({ start, end }) => start <= index && index < end) ? [] : [word];
    return { inserted, kept };
  });

  let line = '';
  for (let first = 0, next = 1; first < words.length; first = next++) {
    const { start, end } = spellings[first]!;
    while (next < words.length && spellings[next] === spellings[first]) next++;
    const own = edited.slice(first, next);
    const spelt = file.slice(start, end).replaceAll('\\\n', '');
    const intact = own.every(
      ({ inserted, kept }, at) => kept.length > 0 && (at === 0 || inserted.length === 0),
    );
    const parts = intact
      ? [...own[0]!.inserted, spelt]
      : own.flatMap(({ inserted, kept }) => [...inserted, ...kept]);
    let text = parts.join(' ').trim();
    // A modifier can follow a macro that is one word: $lan:0.
    if (!intact && own.length === 1 && spelt.startsWith('$') && text === `${words[first]}:0`)
      text = `${spelt}:0`;
    const gap = file.slice(spellings[first - 1]?.end ?? start, start).replace(/#.*/g, '');
    if (text) line += (gap.includes(',') && !line.endsWith('{') ? ', ' : gap && ' ') + text;
  }
  const appended = edits.filter(({ start }) => start === words.length).map(({ text }) => text);
  return readable([line, ...appended].join(' ').replace(/([(<]) (?=[a-z])|(?<=\w) (?=[)])/gi, '$1'));
}
