import type { Sources, Span } from './sources.ts';

/** A statement in the syntax that pf.conf and relayd.conf share. */
export interface Statement extends Span {
  /** Without quotes and commas, and with macros expanded. Those between braces are included. */
  words: string[];
  /** For each word, the text of the file that gave it. The words of one macro share theirs. */
  spellings: Spelling[];
  /** The line of the main file at which it starts, or which includes it. */
  top: number;
  /** The further lines of a statement whose braces span several. */
  body: Statement[];
}

/** Offsets into a file. */
export interface Spelling {
  start: number;
  end: number;
}

const QUOTED = String.raw`"(?:\\.|[^"\\])*"|(?<!\w)'(?:\\.|[^'\\])*'`;
// A backslash continues a comment too.
const LINE = new RegExp(String.raw`(?:[^\n\\"'#]+|\\\n|${QUOTED}|#(?:[^\n\\]+|\\\n?)*|[^\n])*\n?`, 'gs');
const LETTER = String.raw`(?!\\\n)[^ \t\n{}()<>!=,#"]`;
const WORD = new RegExp(
  String.raw`${QUOTED}|#.*|[<>!]=|<>|><|[{}()<>!=]|${LETTER}(?:(?:\\\n)*${LETTER})*`,
  'gs',
);

/** The statements of a file, with those of each include in its place. Macro definitions have no words. */
export function readStatements({ files }: Sources, main: string): Statement[] {
  const macros = new Map<string, string>();

  function wordsOf(token: string, expand = true): string[] {
    const word = token.replaceAll('\\\n', '');
    if (word.startsWith('#')) return [];
    if (/^["']/.test(word)) return [word.slice(1, -1).replace(/\\(["' \t])|\n/g, '$1')];
    if (!expand || !word.startsWith('$')) return [word];
    // What follows a macro's name joins its last word, as in $lan:network.
    const text = word.replace(/\$(\w+)/g, (_, name: string) => macros.get(name) ?? '');
    return (text.match(WORD) ?? []).flatMap((each) => wordsOf(each, false));
  }

  function split(text: string, offset: number) {
    const found = [...text.matchAll(WORD)].flatMap(({ 0: token, index }) => {
      const spelling = { start: offset + index, end: offset + index + token.length };
      return wordsOf(token).map((word) => ({ word, spelling }));
    });
    return { words: found.map(({ word }) => word), spellings: found.map(({ spelling }) => spelling) };
  }

  function read(path: string, callers: string[], top?: number): Statement[] {
    if (callers.includes(path)) return [];
    let next = 1;
    return [...(files.get(path) ?? '').matchAll(LINE)].flatMap(({ 0: text, index }) => {
      const line = next;
      next += text.replace(/\n$/, '').split('\n').length;
      const { words, spellings } = split(text, index);
      const [first, second = ''] = words;
      if (first === undefined) return [];
      const statement = { path, line, last: next - 1, top: top ?? line, words, spellings, body: [] };
      if (first === 'include') {
        const included = second.startsWith('/') ? second : `/${second}`;
        return read(included, [...callers, path], statement.top);
      }
      if (second !== '=') return statement;
      macros.set(first, words.slice(2).join(' '));
      return { ...statement, words: [], spellings: [] };
    });
  }

  return joinBraces(read(main, []));
}

/** Makes one statement of the lines from an opening brace to its closing one. */
export function joinBraces(lines: Statement[]): Statement[] {
  const statements: Statement[] = [];
  let depth = 0;
  for (const line of lines) {
    const open = statements.at(-1);
    if (open && depth > 0) {
      // A table's line can have more words than a call can have arguments.
      for (const word of line.words) open.words.push(word);
      for (const spelling of line.spellings) open.spellings.push(spelling);
      open.body.push(line);
      if (line.path === open.path) open.last = line.last;
    } else {
      statements.push({ ...line, words: [...line.words], spellings: [...line.spellings], body: [] });
    }
    for (const word of line.words) depth += Number(word === '{') - Number(word === '}');
  }
  return statements;
}

export function wordAfter(words: string[], keyword: string): string | undefined {
  return words.includes(keyword) ? words[words.indexOf(keyword) + 1] : undefined;
}
