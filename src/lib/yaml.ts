// Text to YAML documents. No message quotes the text, as imported files hold secrets.
import {
  Composer,
  type CST,
  type Document,
  isScalar,
  Lexer,
  LineCounter,
  Parser,
  type YAMLError,
} from 'yaml';
import { type Problem, Refusal } from './errors.ts';

export const MAX_DEPTH = 64;

type ComposerOptions = ConstructorParameters<typeof Composer>[0];

export interface Parsed {
  /** Those that are not empty. */
  documents: Document.Parsed[];
  /** `file:line:column` of an offset in the text. */
  placeOf: (offset: number) => string;
}

export function tooDeep(place: string): Refusal {
  return new Refusal({
    place,
    cause: `values are nested deeper than the limit of ${MAX_DEPTH} levels`,
    fix: 'look for an unclosed bracket, or an alias inside its own anchor',
  });
}

function tooLong(place: string, limit: number): Refusal {
  return new Refusal({
    place,
    cause: `the file has more than the limit of ${limit} words and signs`,
    fix: 'check that it is the right file',
  });
}

function* tokens(
  text: string,
  placeOf: Parsed['placeOf'],
  lines: LineCounter,
  limit: number,
): Generator<CST.Token> {
  let count = 0;
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return;
    }
    if (parser.stack.length > MAX_DEPTH) throw tooDeep(placeOf(parser.offset));
    if (++count > limit) throw tooLong(placeOf(parser.offset), limit);
  }
  yield* parser.end();
}

function explain(error: YAMLError, text: string, placeOf: Parsed['placeOf']): Problem {
  const tab = /^( *)\t[ \t]*[^\s#]/m.exec(text);
  const lineEnd = text.indexOf('\n', error.pos[1] + 1);
  if (tab && !/^\s*\{/.test(text) && (lineEnd < 0 || tab.index <= lineEnd)) {
    return {
      place: placeOf(tab.index + tab[1]!.length),
      cause: 'a tab is used to indent, which YAML forbids',
      fix: 'indent with spaces',
    };
  }
  const foreign = /^ *(```|\/\/|\/\*)/m.exec(text);
  if (foreign) {
    const what = foreign[1] === '```' ? 'a Markdown code fence' : 'a comment in the style of C';
    return {
      place: placeOf(foreign.index),
      cause: `this line is ${what}, not YAML`,
      fix: 'remove it; comments start with "#"',
    };
  }
  const noBreak = /(?<=^ *|[:-])\u00a0/m.exec(text);
  if (noBreak) {
    const cause = 'this is a no-break space, as web pages have, which YAML does not take for a space';
    return { place: placeOf(noBreak.index), cause, fix: 'type a plain space' };
  }
  const place = placeOf(error.pos[0]);
  if (error.code === 'TAG_RESOLVE_FAILED') {
    return { place, cause: 'a value starts with "!", which YAML reads as a tag', fix: 'put it in quotes' };
  }
  if (/: +\{\{.*\}\}.*\S/.test(text.slice(text.lastIndexOf('\n', error.pos[0]) + 1).split('\n', 1)[0]!))
    return { place, cause: 'a value starts with {{, which YAML reads as a map', fix: 'put it in quotes' };
  const reason = error.message.replace(/(?<=\w): .*|(?<=escape sequence).*/s, '');
  return {
    place,
    cause: `this is not valid YAML: ${reason.charAt(0).toLowerCase()}${reason.slice(1)}`,
    fix: 'check the indentation, the space after each ":", and the quotes and brackets, here and just above',
  };
}

/** The library makes an Error for each stray sign, and recording its stack is most of the work. */
function withoutStacks<T>(work: () => T): T {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return work();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

export function parseYaml(
  original: string,
  fileName: string,
  maxTokens: number,
  options: ComposerOptions,
): Parsed {
  // Old line ends are replaced one for one, so that offsets hold.
  const text = original.replace(/\r(?!\n)/g, '\n');
  const lines = new LineCounter();
  const placeOf = (offset: number): string => {
    const { line, col } = lines.linePos(offset);
    return `${fileName}:${line}:${col}`;
  };
  if (text.includes('\0')) {
    throw new Refusal({ place: fileName, cause: 'this is not a text file', fix: 'save it as UTF-8 text' });
  }

  const composer = new Composer(options);
  const documents = withoutStacks(() => [...composer.compose(tokens(text, placeOf, lines, maxTokens))]);
  // What follows a syntax error is mostly its echo.
  const [error] = [composer.streamInfo(), ...documents]
    .flatMap(({ errors, warnings }) => [
      ...errors,
      ...warnings.filter((w) => w.code === 'TAG_RESOLVE_FAILED'),
    ])
    .sort((a, b) => a.pos[0] - b.pos[0]);
  if (error) throw new Refusal(explain(error, text, placeOf));

  const filled = ({ contents }: Document.Parsed) =>
    contents && !(isScalar(contents) && contents.value === null);
  return { documents: documents.filter(filled), placeOf };
}
