import { expect, test } from 'vitest';
import { tasksOf } from './playbook.ts';

const one = (task, variables, files) => tasksOf({ a: `tasks:\n  - { name: t, ${task} }` }, variables, files);
const contents = (...args) => one(...args).map(({ params }) => params.content);

test.each([
  ['when: on', ['x']],
  ['when: not on', []],
  ['when: none', []],
  ['when: not deep.unset', ['x']],
])('%s', (condition, expected) => {
  expect(
    contents(`${condition}, file: { path: /f, content: x }`, {
      on: true,
      none: [],
      deep: { unset: undefined },
    }),
  ).toEqual(expected);
});

test('a loop runs for each item that meets the condition', () => {
  const list = [{ name: 'a', on: true }, { name: 'b' }, { name: 'c', on: true }];
  const task = `loop: list, when: item.on, file: { path: '/{{item.name}}', content: '{{item.name}}!' }`;
  expect(contents(task, { list })).toEqual(['a!', 'c!']);
});

test('text stays text: no escaping, no second rendering, and one shell word', () => {
  const text = `<a> & '{{b}}'`;
  expect(contents(`file: { path: /f, content: '{{text}} {{quote text}}' }`, { text })).toEqual([
    `${text} '<a> & '\\''{{b}}'\\'''`,
  ]);
});

test('an override replaces a template, also as a partial and when saved on Windows', () => {
  const files = { 'roles/a/templates/f.hbs': '[{{> p.hbs}}]', 'roles/a/templates/p.hbs': 'own' };
  const task = 'file: { path: /f, template: f.hbs }';
  expect(contents(task, {}, files)).toEqual(['[own]']);
  expect(contents(task, { v: 1 }, { ...files, 'templates/a/p.hbs': '\ufeff{{v}}\r\n' })).toEqual(['[1\n]']);
  expect(() => contents(task, {}, { ...files, 'templates/a/q.hbs': '' })).toThrow('overrides no template');
});

test.each([
  [`file: { path: /f, content: 'a {{typo}}' }`, /tasks.yaml:2:43: there is no variable typo/],
  ['when: typo, file: { path: /f, content: x }', /there is no variable typo/],
  ['when: two > 1, file: { path: /f, content: x }', /tasks.yaml:2:22: when: there is no operator >/],
  ['register: r, file: { path: /f, content: x }', /unknown key "register"/],
  ['file: { path: /f, content: x, mode: rw }', /mode: must be octal/],
  ['file: { path: /f, template: no.hbs }', /there is no template no.hbs/],
  ['notify: nobody, file: { path: /f, content: x }', /has a handler "nobody"/],
  ['command: { run: x, undo: y }', /needs `unless`/],
  ['command: { run: x, unless: y }', /either `undo` or `irreversible: true`/],
  ['tags: x', /exactly one module/],
  ['loop: two, block: { path: /f, content: x }', /also written by/],
])('refuses %s', (task, message) => {
  expect(() => one(task, { two: [1, 2] })).toThrow(message);
});
