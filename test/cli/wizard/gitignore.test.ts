import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ensurePassword } from '../../../src/cli/wizard/file.ts';

function folderWith(files) {
  const folder = mkdtempSync(`${tmpdir()}/ocpgw-git-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries({ 'inventory.yaml': '', ...files })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}
const ensure = (folder, file) => ensurePassword(`${folder}/inventory.yaml`, { carp: { password: { file } } });

test.each([
  ['no .gitignore', 'carp.secret', {}, '/carp.secret\n'],
  ['no last newline', 'carp.secret', { '.gitignore': '*.log' }, '*.log\n/carp.secret\n'],
  ['CRLF', 'carp.secret', { '.gitignore': '*.log\r\n' }, '*.log\r\n/carp.secret\r\n'],
  ['the line already', 'carp.secret', { '.gitignore': 'carp.secret\n' }, 'carp.secret\n'],
  [
    'an exception',
    'carp.secret',
    { '.gitignore': 'carp.secret\n!carp*\n' },
    'carp.secret\n!carp*\n/carp.secret\n',
  ],
  ['a password made earlier', 'carp.secret', { 'carp.secret': 'old\n' }, '/carp.secret\n'],
  ['an odd name', '#[a]*.secret', {}, '/#\\[a]\\*.secret\n'],
])('with %s, git passes over the password and nothing else', (_, file, files, expected) => {
  const cwd = folderWith(files);
  ensure(cwd, file);
  expect(ensure(cwd, file)).toMatchObject({ made: false, ignored: false });
  expect(readFileSync(`${cwd}/.gitignore`, 'utf8')).toBe(expected);
  const listed = execFileSync('sh', ['-c', 'git init -q && git ls-files -o --exclude-standard'], { cwd });
  expect(listed.toString()).toBe('.gitignore\ninventory.yaml\n');
});

test('the folder of a password that the user keeps elsewhere is left alone', () => {
  const folder = folderWith({ 'vault/carp': 'theirs\n' });
  ensure(folder, 'vault/carp');
  expect(existsSync(`${folder}/vault/.gitignore`)).toBe(false);
});
