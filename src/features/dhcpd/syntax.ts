// The statements and blocks of dhcpd.conf. dhcpd pays no heed to line ends, nor to the case of keywords.
import type { Span } from '../../openbsd/config/sources.ts';

/** A statement up to its semicolon, or a block up to its closing brace. */
export interface Statement extends Span {
  /** Without quotes and commas. Of a block, its heading. */
  words: string[];
  /** The blocks that it stands in, the innermost first. */
  within: Statement[];
}

const TOKEN = /"[^"]*"|#.*|[{};\n]|[^\s{};,"#]+/g;

export function readStatements(path: string, text: string): Statement[] {
  const statements: Statement[] = [];
  let within: Statement[] = [];
  let words: string[] = [];
  let [line, first] = [1, 1];
  for (const token of text.match(TOKEN) ?? []) {
    if (token === ';' || token === '{') statements.push({ path, line: first, last: line, words, within });
    if (token === '{') within = [statements.at(-1)!, ...within];
    if (token === '}' && within[0]) {
      within[0].last = line;
      within = within.slice(1);
    }
    if (/^[{};]/.test(token)) {
      words = [];
    } else if (!/^[#\n]/.test(token)) {
      if (words.length === 0) first = line;
      words.push(token.replaceAll('"', ''));
    }
    line += token.split('\n').length - 1;
  }
  return statements;
}

export const startsWith = ({ words }: Statement, ...keywords: string[]) =>
  keywords.every((keyword, index) => words[index]?.toLowerCase() === keyword);

/** Whether a block shares none of its lines, so that commenting them out takes nothing else away. */
export function standsAlone(block: Statement, all: Statement[]): boolean {
  const isAmong = (line: number) => block.line <= line && line <= block.last;
  return all.every(
    (other) =>
      other === block || other.within.includes(block) || !(isAmong(other.line) || isAmong(other.last)),
  );
}
