import { expect, test } from 'vitest';
import { holds, hostWith, summaries, use } from './host.ts';

const [file, block, comment] = ['file', 'block', 'comment'].map(use);
const PATH = '/etc/x.conf';
const textOf = ([change]) => change.file.after?.content.toString();

test.each([
  ['is missing', [], ['create /etc/x.conf']],
  ['is right', [holds(PATH, 'a\n')], []],
  ['has other bytes', [holds(PATH, 'b\n')], ['update /etc/x.conf']],
  ['has another mode', [holds(PATH, 'a\n', '600 root wheel')], ['update /etc/x.conf']],
  ['has another group', [holds(PATH, 'a\n', '644 root bin')], ['update /etc/x.conf']],
])('a file that %s', (_, facts, expected) => {
  expect(summaries(file.apply({ path: PATH, content: 'a\n' }, hostWith(facts)))).toEqual(expected);
});

test("the owner's file comes back on removal, and an earlier one of ours does not", () => {
  const params = { path: PATH, content: 'ours\n' };
  const removed = (before) =>
    file.remove(
      params,
      hostWith([holds(PATH, 'ours\n')]),
      file.origin(params, hostWith([holds(PATH, before)])),
      false,
    );
  expect(textOf(removed('theirs\n'))).toBe('theirs\n');
  expect(textOf(removed('# Written by ocpgw-provision; edits are overwritten.\n'))).toBeUndefined();
});

test('a secret is filled in as it is, and marks the change', () => {
  const changes = file.apply(
    { path: PATH, content: 'pass <secret:key>' },
    hostWith([], { secrets: { key: '$&' } }),
  );
  expect(textOf(changes)).toBe('pass $&');
  expect(changes[0].file.secret).toBe(true);
  expect(() => file.apply({ path: PATH, content: '<secret:other>' }, hostWith())).toThrow('no such secret');
});

test("a block keeps the owner's mode, group and link", () => {
  const [change] = block.apply(
    { path: PATH, content: 'a' },
    hostWith([holds(PATH, '', '640 root bin', '/conf/x')]),
  );
  expect(change.file.after).toMatchObject({ mode: '0640', group: 'bin', target: '/conf/x' });
});

test.each([
  ['a file made for it goes with it', '', false, false, undefined],
  ["the owner's empty file stays", '', true, false, ''],
  ['what the owner added stays', 'mine\n', false, false, 'mine\n'],
  ['a prerequisite is left in its place', '', false, true, 'needed\n'],
])('removing a block: %s', (_, rest, existed, keep, expected) => {
  const host = hostWith([holds(PATH, `# BEGIN ocpgw\na\n# END ocpgw\n${rest}`)]);
  expect(textOf(block.remove({ path: PATH, content: 'a', keep: 'needed' }, host, { existed }, keep))).toBe(
    expected,
  );
});

test('commented lines come back as they were', () => {
  const commented = textOf(comment.apply({ path: PATH, lines: [2] }, hostWith([holds(PATH, 'a\n\tb\nc')])));
  expect(commented).toBe('a\n#ocpgw-adopted# \tb\nc');
  expect(textOf(comment.remove({ path: PATH, lines: [] }, hostWith([holds(PATH, commented)])))).toBe(
    'a\n\tb\nc',
  );
});

test.each(['etc/x', '/etc/../x', '/etc/x\n', '/etc/'])('refuses the path %j', (path) => {
  expect(() => file.apply({ path, content: '' }, hostWith())).toThrow('absolute path');
});
