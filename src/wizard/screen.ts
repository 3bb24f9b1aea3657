import { styleText } from 'node:util';

type Style = Parameters<typeof styleText>[0];

export function paint(style: Style, text: string): string {
  const plain = Boolean(process.env.NO_COLOR) || !process.stderr.isTTY || !process.stderr.hasColors();
  return plain ? text : styleText(style, text, { validateStream: false });
}

export function say(text = ''): void {
  process.stderr.write(`${text}\n`);
}

/** Indented lines that fit the terminal: enquirer loses its place when a line wraps by itself. */
export function fold(text: string): string {
  const width = Math.max(20, (process.stderr.columns || 80) - 4);
  const lines = text.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S{${width}}`, 'gm')) ?? [];
  return lines.map((line) => `  ${line}`).join('\n');
}

export function remark(text: string): void {
  say(paint('dim', fold(text)));
}

export function heading(text: string): void {
  say(`\n${paint(['bold', 'underline'], text)}`);
}

/** Shows what is being waited for, and clears it afterwards. */
export async function meanwhile<T>(text: string, work: Promise<T>): Promise<T> {
  process.stderr.write(paint('dim', `  ${text}...`));
  try {
    return await work;
  } finally {
    process.stderr.write('\r\x1b[K');
  }
}
