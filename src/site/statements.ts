import type { Sources, Span } from './sources.ts';

/** A statement in the syntax that pf.conf and relayd.conf share. */
export interface Statement extends Span {
  /** Without quotes and commas, and with macros expanded. Those between braces are included. */
  words: string[];
  /** The line of the main file at which it starts, or which includes it. */
  top: number;
  /** The further lines of a statement whose braces span several. */
  body: Statement[];
}

const QUOTED = String.raw`"(?:\\.|[^"\\])*"|(?<!\w)'(?:\\.|[^'\\])*'`;
// A backslash continues a comment too.
const LINE = new RegExp(String.raw`(?:\\\n|${QUOTED}|#(?:\\\n|[^\n])*|[^\n])*\n?`, 'gs');
const WORD = new RegExp(String.raw`${QUOTED}|#.*|\$\w+|[<>!]=|<>|><|[{}()<>!=]|[^ \t\n{}()<>!=,#"]+`, 'gs');

/** The statements of a file, with those of each include in its place. Macro definitions have no words. */
export function readStatements({ files }: Sources, main: string): Statement[] {
  const macros = new Map<string, string>();

  function split(text: string, expand = true): string[] {
    return (text.match(WORD) ?? []).flatMap((word) => {
      if (word.startsWith('#')) return [];
      if (/^["']/.test(word)) return word.slice(1, -1).replace(/\\(["' \t])|\n/g, '$1');
      return expand && word.startsWith('$') ? split(macros.get(word.slice(1)) ?? '', false) : word;
    });
  }

  function read(path: string, callers: string[], top?: number): Statement[] {
    if (callers.includes(path)) return [];
    let next = 1;
    return (files.get(path)?.match(LINE) ?? []).flatMap((text) => {
      const line = next;
      next += text.replace(/\n$/, '').split('\n').length;
      const words = split(text.replaceAll('\\\n', ''));
      const [first, second = ''] = words;
      if (first === undefined) return [];
      const statement = { path, line, last: next - 1, top: top ?? line, words, body: [] };
      if (first === 'include') {
        const included = second.startsWith('/') ? second : `/${second}`;
        return read(included, [...callers, path], statement.top);
      }
      if (second !== '=') return statement;
      macros.set(first, words.slice(2).join(' '));
      return { ...statement, words: [] };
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
      open.words.push(...line.words);
      open.body.push(line);
      if (line.path === open.path) open.last = line.last;
    } else {
      statements.push({ ...line, words: [...line.words], body: [] });
    }
    for (const word of line.words) depth += Number(word === '{') - Number(word === '}');
  }
  return statements;
}

export function wordAfter(words: string[], keyword: string): string | undefined {
  return words.includes(keyword) ? words[words.indexOf(keyword) + 1] : undefined;
}
