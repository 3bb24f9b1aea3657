import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf, Refusal } from '../../lib/errors.ts';

/**
 * Lists a file in the .gitignore beside it, which overrules those above it and also serves a repository that is made
 * later. Returns whether it added a line. What the .gitignore holds already stays as it is.
 */
export function keepOutOfGit(file: string): boolean {
  const path = join(dirname(file), '.gitignore');
  const name = basename(file).replace(/[\\*?[]| $/g, '\\$&');
  try {
    const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
    // The last line that matches decides, so a later exception may have undone ours.
    const last = text
      .split(/\r?\n/)
      .findLast((line) => [name, `/${name}`].includes(line) || line.startsWith('!'));
    if (last !== undefined && !last.startsWith('!')) return false;
    const newline = text.includes('\r\n') ? '\r\n' : '\n';
    appendFileSync(path, `${/[^\n]$/.test(text) ? newline : ''}/${name}${newline}`);
    return true;
  } catch (error) {
    throw new Refusal({
      place: path,
      cause: `cannot keep ${basename(file)} out of git: ${messageOf(error)}`,
      fix: 'make this file writable, and run the wizard again',
    });
  }
}
