// Results go to stdout; progress and errors to stderr.
import { fstatSync, writeFileSync } from 'node:fs';
import { stripVTControlCharacters, styleText } from 'node:util';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  // In Node's own rule FORCE_COLOR would win.
  return process.env.NO_COLOR || !text ? text : styleText(style, text, { stream });
}

/** Text from a gateway or a cluster must not drive the terminal. */
export function printable(text: string): string {
  return text.replace(
    /[^\P{Cc}\t\n]/gu,
    (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

export function print(text: string): void {
  if (!fstatSync(process.stdout.fd).isFile()) return void process.stdout.write(`${text}\n`);
  // Node's own stream does not notice a short write, which happens when a disk fills up.
  try {
    writeFileSync(process.stdout.fd, `${text}\n`);
  } catch (error) {
    process.stdout.emit('error', error);
  }
}

export function printJson(document: unknown): void {
  print(JSON.stringify(document, null, 2));
}

export function say(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function warn(text: string): void {
  say(`${paint('yellow', 'warning:', process.stderr)} ${printable(text)}`);
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Columns as wide as their widest cell. */
export function table(rows: string[][]): string {
  const width = (cell = '') => stripVTControlCharacters(cell).length;
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => width(row[column])))) ?? [];
  const pad = (cell: string, column: number) =>
    cell + ' '.repeat(Math.max((widths[column] ?? 0) - width(cell), 0));
  return rows.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

export function colourDiff(diff: string): string {
  return printable(diff.trimEnd())
    .split('\n')
    .map((line, index) => {
      const style = index < 2 ? 'bold' : ({ '+': 'green', '-': 'red', '@': 'cyan' } as const)[line.charAt(0)];
      return style ? paint(style, line) : line;
    })
    .join('\n');
}
