import { expect, test } from 'vitest';
import { withoutIdleHandlers } from '../../src/engine/plan/handlers.ts';
import { planTasks, tasksAfter } from '../../src/engine/plan/tasks.ts';
import { holds, hostWith, summaries } from './modules/host.ts';
import { tasksOf as render } from './playbook.ts';

const tasksOf = (roles) => render(roles, { needed: false });

const role = (name, paths, notify = name) => `tasks:
${paths.map((path) => `  - { name: ${path}, notify: ${notify}, keepIf: needed, file: { path: /${path}, content: x } }`).join('\n')}
handlers:
  - { name: ${name}, command: { run: handle ${name} for ${paths.join(' ')} } }`;

function plan(tasks, previous = [], { removes = () => true, variables = {} } = {}) {
  const goal = { tasks, previous, removes, variables };
  const host = hostWith(
    previous.filter(({ handler }) => !handler).map(({ params }) => holds(params.path, 'x')),
  );
  const plans = planTasks(goal, host);
  return { plans, steps: summaries(plans.flatMap(({ changes }) => changes)), after: tasksAfter(goal, plans) };
}

test('a handler runs once, at the end of its role', () => {
  expect(plan(tasksOf({ a: role('a', ['a1', 'a2']), b: role('b', ['b1']) })).steps).toEqual([
    'create /a1',
    'create /a2',
    'run: handle a for a1 a2',
    'create /b1',
    'run: handle b for b1',
  ]);
});

test('a handler waits for a later role that notifies it, and one that nobody notifies does not run', () => {
  expect(plan(tasksOf({ a: role('a', ['a1']), b: role('b', ['b1'], 'a') })).steps).toEqual([
    'create /a1',
    'create /b1',
    'run: handle a for a1',
  ]);
});

test('removal runs backwards, with the handlers of the manifest', () => {
  const { after } = plan(tasksOf({ a: role('a', ['a1', 'a2']), b: role('b', ['b1']) }));
  expect(plan(after, after).steps).toEqual([]);
  expect(plan([], after)).toMatchObject({
    steps: ['remove /b1', 'remove /a2', 'remove /a1', 'run: handle a for a1 a2', 'run: handle b for b1'],
    after: [],
  });
});

test('a restore replays the handler as it was before the run', () => {
  const { after } = plan(tasksOf({ a: role('a', ['a1']) }));
  const { plans } = plan(tasksOf({ a: role('a', ['a1', 'a2']) }), after);
  expect(plans.at(-1).replay.map(({ run }) => run)).toEqual(['handle a for a1']);
});

test('a partial run removes nothing, and keeps the order of the manifest', () => {
  const { after } = plan(tasksOf({ a: role('a', ['a1']), b: role('b', ['b1']), c: role('c', ['c1']) }));
  const partial = plan(tasksOf({ b: role('b', ['b1']) }), after, { removes: () => false });
  expect(partial.steps).toEqual([]);
  expect(partial.after.filter(({ handler }) => !handler).map(({ name }) => name)).toEqual(['a1', 'b1', 'c1']);
});

test('keepIf keeps only what the owner has come to rely on since', () => {
  const needed = { variables: { needed: true } };
  const tasks = tasksOf({ a: role('a', ['a1']) });
  expect(plan([], plan(tasks).after, needed).steps).toEqual([]);
  expect(plan([], plan(tasks, [], needed).after, needed).steps).toContain('remove /a1');
});

test('a handler is idle only if its role has no task and no task notifies it', () => {
  const alone = (name) => `handlers:\n  - { name: ${name}, command: { run: handle } }`;
  const tasks = tasksOf({ a: role('a', ['a1'], 'b'), b: alone('b'), c: alone('c') });
  expect(withoutIdleHandlers(tasks).map(({ name }) => name)).toEqual(['a1', 'a', 'b']);
});
