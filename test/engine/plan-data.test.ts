// A plan as a value.
import { expect, test } from 'vitest';
import { planGateway } from '../../src/engine/plan/plan.ts';
import { Session } from '../../src/engine/plan/session.ts';
import { holds, hostWith } from './modules/host.ts';

const file = (content) => ({
  ...{ role: 'a', name: 'a', module: 'file', handler: false, notify: [], tags: [] },
  params: { path: '/etc/a', content, mode: '0644', owner: 'root', group: 'wheel' },
});

function plan({
  found = 'old',
  tasks = [file('key <secret:key>')],
  previous = [],
  key = 'hunter2',
  record = false,
}) {
  const { facts } = hostWith([holds('/etc/a', found)]);
  const session = Object.assign(new Session('gw1', { shell() {} }), { facts, gather: async () => {} });
  return planGateway(session, {
    goal: { tasks, previous, removes: () => true, variables: {} },
    context: { secrets: { key }, addresses: [] },
    manifest: { history: [] },
    record,
  });
}

test('it is plain JSON, and holds no secret', async () => {
  const made = await plan({});
  const text = JSON.stringify(made);
  expect(JSON.parse(text)).toEqual(made);
  expect(text).toBe(JSON.stringify(await plan({})));
  expect(text).not.toContain('hunter2');
});

test.each([
  ["the gateway's file", { found: 'other' }],
  ['a task', { tasks: [file('other <secret:key>')] }],
  ['a secret', { key: 'hunter3' }],
])('it changes with %s', async (_, change) => {
  expect(await plan(change)).not.toEqual(await plan({}));
});

test.each([
  ['the file is as it was applied', { found: 'x', tasks: [file('x')], previous: [file('x')] }, false, []],
  [
    'only the record differs',
    { found: 'x', tasks: [file('x')], previous: [file('x')], record: true },
    true,
    [],
  ],
  ['the file is right, and not yet ours', { found: 'x', tasks: [file('x')] }, true, []],
  [
    'the file has drifted',
    { found: 'y', tasks: [file('x')], previous: [file('x')] },
    true,
    ['update /etc/a'],
  ],
  ['the task has gone', { found: 'x', tasks: [], previous: [file('x')] }, true, ['remove /etc/a']],
])('when %s', async (_, request, changed, steps) => {
  const made = await plan(request);
  expect(made.changed).toBe(changed);
  expect(made.tasks.flatMap(({ changes }) => changes.map(({ summary }) => summary))).toEqual(steps);
});
