// The text of an imported file to its documents. The list of a cluster's nodes can be many megabytes.
import { Lexer } from 'yaml';
import { Refusal } from '../../lib/errors.ts';
import { showPath } from '../finding.ts';
import { parseSources, type Source } from '../source.ts';
import { MIB } from '../text.ts';

export type ImportedDocument = Pick<Source, 'data' | 'place'>;

/** A node is some 2,000 tokens of YAML. */
const MAX_TOKENS = 2_000_000;
const MAX_DOCUMENTS = 10_000;
const MAX_REPEATS_SHOWN = 20;

/** JSON.parse is many times quicker than the YAML parser, but knows no lines, so a place is a path. */
function parseJson(text: string, fileName: string): ImportedDocument | undefined {
  try {
    return {
      data: JSON.parse(text) as unknown,
      place: (path) => (path.length > 0 ? `${fileName}:${showPath(path)}` : fileName),
    };
  } catch {
    // It is YAML, or else the YAML parser will say where the mistake is.
    return undefined;
  }
}

/** The lexer alone is quick and keeps nothing, so a file that is too dense never reaches the parser. */
function refuseDense(text: string, fileName: string): void {
  const refusal = (limit: string) =>
    new Refusal({
      place: fileName,
      cause: `the file has more than the limit of ${limit}`,
      fix: 'check that it is the right file; for a long list of nodes, use "oc get nodes -o json"',
    });
  let [tokens, documents] = [0, 0];
  for (const lexeme of new Lexer().lex(text)) {
    if (++tokens > MAX_TOKENS) throw refusal(`${MAX_TOKENS} words and signs`);
    if (lexeme === '---' && ++documents > MAX_DOCUMENTS) throw refusal(`${MAX_DOCUMENTS} documents`);
    if (lexeme.length > MIB) throw refusal('1 MiB in one value');
  }
}

export function parseImported(text: string, fileName: string): ImportedDocument[] {
  const json = text.length > MIB && parseJson(text, fileName);
  if (json) return [json];
  refuseDense(text, fileName);
  const sources = parseSources(text, fileName);
  const repeats = sources.flatMap(({ problems }) => problems);
  if (repeats.length > 0) throw new Refusal(repeats.slice(0, MAX_REPEATS_SHOWN));
  return sources;
}
