import { expect, test } from 'vitest';
import { forSurvey } from '../../../src/engine/modules/block.ts';
import { validationsOf } from '../../../src/engine/run/validation.ts';
import { holds, hostWith, use } from './host.ts';

const block = use('block');
const path = '/etc/x.conf';
const HOOK = 'server:\n\tinterface: 192.0.2.1\ninclude: "/etc/ocpgw.conf"\n';
const ALIAS = '# api\ninet alias 192.0.2.70 255.255.255.255\n';
const SYSCTL = 'net.inet.ip.forwarding=1\n';
const marked = (body) => `# BEGIN ocpgw\n${body}# END ocpgw\n`;
const textOf = ([change]) => change?.file.after?.content.toString();

const removed = (content, text, existed = true) =>
  block.remove({ path, content }, hostWith([holds(path, text)]), { existed }, false);
const applied = (content, text) =>
  block.apply(
    { path, content: 'new\n' },
    hostWith([holds(path, text)], { recorded: { params: { path, content }, origin: { existed: true } } }),
  );

test.each([
  ['as we wrote them', HOOK, HOOK],
  ['indented anew', HOOK, HOOK.replace('\t', '    ')],
  ['with their comments', ALIAS, ALIAS],
  ['without their comments', ALIAS, ALIAS.replace('# api\n', '')],
])('our lines without markers, %s, are still changed and removed', (_, content, left) => {
  const text = `server:\n# mine\n${left}b\n`;
  expect(textOf(removed(content, text))).toBe('server:\n# mine\nb\n');
  expect(textOf(applied(content, text))).toBe(`server:\n# mine\n${marked('new\n')}b\n`);
});

test("a line that the owner may have written is the owner's, unless it is all of a file that we made", () => {
  expect(removed(SYSCTL, SYSCTL)).toEqual([]);
  expect(removed(SYSCTL, `${SYSCTL}kern.x=1\n`, false)).toEqual([]);
  expect(removed(SYSCTL, SYSCTL, false)[0].summary).toBe(`remove ${path}`);
});

test.each([
  ['one is gone', 'include: "/etc/ocpgw.conf"\n'],
  ["a line of the owner's is among them", HOOK.replace('include', 'verbosity: 2\ninclude')],
  ['they stand twice', HOOK + HOOK],
])('our lines without markers are refused, by number, if %s', (_, text) => {
  for (const attempt of [removed, applied])
    expect(() => attempt(HOOK, text)).toThrow(/x.conf:\d: .* are gone[^]*\d: include: [^]*above them/);
});

test("a survey sees our unmarked lines as a block, and the owner's under their own numbers", () => {
  expect(forSurvey(`a\n${HOOK}b\n`, 'gw1', { path, content: HOOK })).toBe(`a\n\n\n\nb\n${marked(HOOK)}`);
});

test('a copy of our lines beside the block stops its removal', () => {
  expect(() => removed(HOOK, HOOK + marked(HOOK))).toThrow('also stand outside');
});

test('a block that is no longer pinned goes back to its earlier place', () => {
  const recorded = { params: { path, content: 'a\n', before: 'x', pinned: true }, origin: { existed: true } };
  const host = hostWith([holds(path, `${marked('a\n')}x\ny\n`)], { recorded });
  expect(textOf(block.apply({ path, content: 'a\n', before: 'y' }, host))).toBe(`x\n${marked('a\n')}y\n`);
});

test.each([
  ['goes on running', 'a\n', true, 1],
  ['stops', 'a\n', false, 0],
  ['stops, and the file still names ours', 'include /etc/ocpgw.conf\n', false, 1],
])('removing a block is validated as needed when the daemon %s', (_, after, running, count) => {
  const path = '/etc/relayd.conf';
  const removal = (module, params, file, origin) => ({
    task: { role: 'x', module, params, origin },
    removal: true,
    changes: file ? [{ file }] : [],
  });
  const plans = [
    removal('service', { name: 'x' }, undefined, { enabled: running, running }),
    removal('block', { path }, { path, after: { content: Buffer.from(after) } }),
    removal('file', { path: '/etc/ocpgw.conf' }, { path: '/etc/ocpgw.conf' }),
  ];
  expect(validationsOf(plans, hostWith().facts).map(({ removed }) => removed)).toEqual(
    Array(count).fill(['/etc/ocpgw.conf']),
  );
});
