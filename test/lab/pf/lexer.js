// The tokens of pf.conf and relayd.conf, whose lexers are alike, and yacc's way of recovering from an error.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

const NUMBER = /-?\d+(?=[\s),/}=]|$)/y;
const WORD = /[A-Za-z0-9:_](?:(?![(){}<>!=/#,])[!-~])*/y;
const OPERATOR = /!=|<=|>=|<>|></y;
const REASONS = {
  ENOENT: 'No such file or directory',
  EACCES: 'Permission denied',
  EISDIR: 'Is a directory',
};

/** A statement is wrong. Each message gets the file and line in front. */
export class ParseError extends Error {
  constructor(...messages) {
    super(messages[0]);
    this.messages = messages;
  }
}

export const unmodelled = (what) => new ParseError(`${what} is not modelled by the lab`);

/** Returns `{ text }`, or `{ reason }` as strerror(3) gives it. */
export function readSource(name, io) {
  if (name === '-' || name === '/dev/stdin') return { text: io.stdin };
  try {
    return { text: readFileSync(Buffer.from(resolve(io.cwd, name), 'latin1'), 'latin1') };
  } catch (error) {
    return { reason: REASONS[error.code] ?? error.code };
  }
}

export class Lexer {
  errors = 0;
  #at = 0;
  #line = 1;
  #expandedUntil = 0;
  #ahead;
  #sinceError = Infinity;

  constructor({ name, text, keywords, macros, warn }) {
    Object.assign(this, { name, keywords, macros, warn, line: 1 });
    // NUL stands for a continued line, which counts as a line and is otherwise not there, even in a comment.
    this.text = text.replace(/\\[^]/g, (pair) => (pair === '\\\n' ? '\0' : pair));
  }

  /** The next token: a `type` (keyword, string, number, mark or end) and a `text`. */
  peek() {
    return (this.#ahead ??= this.#scan());
  }

  next() {
    const token = this.peek();
    this.#ahead = undefined;
    this.#sinceError++;
    return token;
  }

  /** Whether one of these keywords or marks comes next. */
  at(...texts) {
    const { type, text } = this.peek();
    return (type === 'keyword' || type === 'mark') && texts.includes(text);
  }

  accept(...texts) {
    return this.at(...texts) ? this.next().text : undefined;
  }

  expect(...texts) {
    return this.accept(...texts) ?? this.fail();
  }

  has(type) {
    return this.peek().type === type;
  }

  string() {
    return this.has('string') ? this.next().text : this.fail();
  }

  number() {
    return this.has('number') ? Number(this.next().text) : this.fail();
  }

  /** A string or a number, as text. */
  value() {
    return this.has('number') ? this.next().text : this.string();
  }

  skipNewlines() {
    while (this.accept('\n'));
  }

  fail() {
    // After an error yacc says nothing until it has shifted three tokens.
    throw this.#sinceError < 3 ? new ParseError() : new ParseError('syntax error');
  }

  report(message) {
    this.errors++;
    this.warn(`${this.name}:${this.line}: ${message}`);
  }

  /** Calls `statement` for each line up to the end, or up to the mark `until`, going on after errors. */
  statements(statement, until) {
    while (!this.has('end') && !this.at(until)) {
      if (this.accept('\n')) continue;
      try {
        statement();
        this.expect('\n');
      } catch (error) {
        if (!(error instanceof ParseError)) throw error;
        this.errors++;
        for (const message of error.messages) this.report(message);
        while (!this.has('end') && !this.at('\n')) this.next();
        this.#sinceError = 0;
      }
    }
  }

  #match(pattern) {
    pattern.lastIndex = this.#at;
    const text = pattern.exec(this.text)?.[0];
    if (text === undefined) return undefined;
    this.#at += text.length;
    this.#line += text.split(/[\0\n]/).length - 1;
    return text;
  }

  #scan() {
    this.#match(/[ \t\0]*(#[^\n]*)?/y);
    this.line = this.#line;
    if (this.#at >= this.text.length) return { type: 'end', text: '' };
    const macro = this.#at >= this.#expandedUntil && this.#match(/\$\w*/y);
    if (macro) return this.#expand(macro.slice(1));
    const quoted = this.#match(/"(\\"|[^"])*"|'(\\'|[^'])*'/y);
    if (quoted) {
      const escape = new RegExp(`\\\\([ \\t${quoted[0]}])|[\\0\\n]`, 'g');
      return { type: 'string', text: quoted.slice(1, -1).replace(escape, '$1') };
    }
    const number = this.#match(NUMBER);
    if (number) return { type: 'number', text: number };
    const word = this.#match(WORD)?.replace(/\\(.)/g, '$1');
    if (word) return { type: this.keywords.has(word) ? 'keyword' : 'string', text: word };
    return { type: 'mark', text: this.#match(OPERATOR) ?? this.#match(/[^]/y) };
  }

  #expand(name) {
    const value = this.macros.get(name);
    if (value === undefined) {
      this.report(`macro '${name}' not defined`);
      this.#match(/[^\n]*/y);
      return { type: 'error', text: '' };
    }
    this.text = this.text.slice(0, this.#at) + value + this.text.slice(this.#at);
    this.#expandedUntil = this.#at + value.length;
    return this.#scan();
  }
}
