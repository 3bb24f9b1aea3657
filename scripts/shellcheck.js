// Runs shellcheck on every shell file: by its name, or by its first line.
import { execFileSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { ROOT, run } from './packages.js';

const SHELL = /^(#!.*\b(ba|da|m?k)?sh\b|# shellcheck shell=)/;

const listing = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
  cwd: ROOT,
});
const scripts = String(listing)
  .split('\0')
  .filter((path) => statSync(ROOT + path, { throwIfNoEntry: false })?.isFile() && !path.endsWith('.hbs'))
  .filter((path) => path.endsWith('.sh') || SHELL.test(readFileSync(ROOT + path, 'latin1')));

run('shellcheck', '--external-sources', '--source-path=SCRIPTDIR', ...scripts);
console.log(`shellcheck: ${scripts.length} files are clean`);
