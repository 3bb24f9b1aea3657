import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { noRootShell } from '../../src/ssh/doas.ts';

test.each([
  ['no-config', 'doas is not enabled'],
  ['no-rule', 'doas has no rule for admin'],
  ['password-rule', 'doas wants a password'],
  ['config-writable', 'doas does not trust /etc/doas.conf'],
])('doas.%s', (name, cause) => {
  const capture = readFileSync(new URL(`../fixtures/captures/doas.${name}.txt`, import.meta.url), 'utf8');
  const problem = noRootShell('admin', `Welcome\n${capture.match(/--- stderr\n(.*\n)/)[1]}`);
  expect(problem.cause).toContain(cause);
  expect(problem.fix).toMatch(/\npermit nopass admin as root$/);
});

test.each([
  'sh: 1: doas: not found',
  'mksh: doas: inaccessible or not found',
  'bash: line 1: doas: command not found',
  'doas: Command not found.',
  'zsh:1: command not found: doas',
])('%s', (output) => {
  expect(noRootShell('admin', output).cause).toContain('not an OpenBSD host');
});

test('an account without a shell is not blamed on doas', () => {
  expect(noRootShell('admin', 'This account is currently not available.\n')).toMatchObject({
    cause: 'admin logged in, but no shell started',
    detail: 'This account is currently not available.',
  });
});
