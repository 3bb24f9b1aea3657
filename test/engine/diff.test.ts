import { expect, test } from 'vitest';
import { viewFile } from '../../src/engine/plan/diff.ts';

const OURS = '# BEGIN ocpgw\ninet alias 192.0.2.70\n# END ocpgw\n';
const state = (text, mode) => text && { content: Buffer.from(text), mode, owner: 'root', group: 'wheel' };
const task = (module, content, builtIn = true) => ({ module, builtIn, params: { content } });
const alias = task('block', 'inet alias 192.0.2.70\n');

const view = (before, after, mode, now, previous, secrets = []) =>
  viewFile(
    { path: '/etc/f', before: state(before, mode), after: state(after, mode) },
    now,
    previous,
    secrets,
  );

test.each([
  ['beside a new block', 'wpakey hunter2\n', `wpakey hunter2\n${OURS}`, '0644', alias],
  ['on a last line without a newline', 'TOKEN=hunter2', `TOKEN=hunter2\n${OURS}`, '0644', alias],
  ['beside a block that goes', `${OURS}hunter2\n`, 'hunter2\n', '0644', alias, alias],
  ['that a block moves past', `hunter2\n${OURS}`, `${OURS}hunter2\n`, '0644', alias, alias],
  [
    'typed into our block of a private file',
    OURS.replace('# END', 'hunter2\n# END'),
    OURS,
    '0640',
    alias,
    alias,
  ],
  ['beside an adopted line', 'hunter2\npass\n', 'hunter2\n#pass\n', '0644', task('comment')],
  ['on an adopted line of a private file', 'hunter2\n', '#hunter2\n', '0600', task('comment')],
  ["in an own role's private file", undefined, 'hunter2\n', '0600', task('file', 'hunter2\n', false)],
  ['in a private file that ours replaces', 'hunter2\n', 'ours\n', '0600', task('file', 'ours\n')],
  ['in a private file that comes back', 'ours\n', 'hunter2\n', '0600', task('file', 'ours\n')],
  [
    'in an override that is dropped',
    'hunter2\n',
    'a\n',
    '0600',
    task('file', 'a\n'),
    task('file', 'hunter2\n', false),
  ],
  [
    'whose placeholder is removed',
    'hunter2\n',
    'a\n',
    '0644',
    task('file', 'a\n'),
    task('file', '<secret:x>\n'),
  ],
  ['that the inventory names', 'k=hunter2\n', 'a\n', '0644', task('file', 'a\n'), undefined, ['hunter2']],
])('a secret %s is not shown', (_, ...args) => {
  const shown = view(...args);
  expect(shown.diff ?? shown.note).toBeTypeOf('string');
  expect(JSON.stringify(shown)).not.toContain('hunter2');
});

test('our block is shown at its place, also in a private file', () => {
  expect(view('a\nb\n', `a\nb\n${OURS}`, '0600', alias)).toEqual({
    diff: '--- /etc/f\n+++ /etc/f\n@@ -2,0 +3,3 @@\n+# BEGIN ocpgw\n+inet alias 192.0.2.70\n+# END ocpgw\n',
  });
});

test('what a built-in role renders is shown, also in a private file', () => {
  const { diff } = view('a\nb\n', 'a\nc\n', '0600', task('file', 'a\nc\n'), task('file', 'a\nb\n'));
  expect(diff).toContain(' a\n-b\n+c\n');
});
