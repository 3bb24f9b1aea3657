import { setTimeout as sleep } from 'node:timers/promises';
import { paint as paintFor, printable, say, type Style } from '../output.ts';

export { say };

/** The wizard's screen is stderr. */
export function paint(style: Style, text: string): string {
  return paintFor(style, text, process.stderr);
}

/** Indented lines that fit the terminal: enquirer loses its place when a line wraps by itself. */
export function fold(text: string): string {
  const width = Math.max(20, (process.stderr.columns || 80) - 4);
  const lines = printable(text).match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S{${width}}`, 'gm')) ?? [];
  return lines.map((line) => `  ${line}`).join('\n');
}

export function remark(text: string): void {
  say(paint('dim', fold(text)));
}

export function heading(text: string): void {
  say(`\n${paint('bold', text)}`);
}

/** Drops what was typed while nothing was asked, such as the rest of "yes" and Enter after a host key's "y". */
export async function dropTypeAhead(): Promise<void> {
  process.stdin.setRawMode(true).resume();
  await sleep(30);
  process.stdin.setRawMode(false).pause();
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
