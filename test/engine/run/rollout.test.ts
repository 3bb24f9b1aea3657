// The order in which a run talks to one gateway or two, and its exit status, over shells that only record.
import { expect, test } from 'vitest';
import { plannedChange } from '../../../src/engine/plan/plan.ts';
import { Session } from '../../../src/engine/plan/session.ts';
import { MANIFEST, SECRETS } from '../../../src/engine/plan/store.ts';
import { silent } from '../../../src/engine/run/events.ts';
import { rollOut } from '../../../src/engine/run/rollout.ts';
import { fileState } from '../../../src/openbsd/files.ts';
import { ConnectionLost } from '../../../src/ssh/types.ts';
import { exits } from '../modules/host.ts';

const EVENTS = {
  lock: /transaction\.sh begin /,
  arm: /transaction\.sh arm /,
  extend: /transaction\.sh extend$/,
  confirm: /^sh \S+ confirm/,
  abandon: /decide reverting$/,
  restore: /^dir=.*\n.* settle/m,
};

/**
 * `failing` names the events that fail, such as `gw1 main`. `lost` is the gateway that no new connection reaches,
 * from the start or from the event `since`.
 */
function connect(gateway, log, { failing = [], lost, since }) {
  const state = { failed: false, confirmed: false };
  async function run(script, { label = '' } = {}) {
    if (script.startsWith('df ')) return exits(0, '/dev/sd0a 100000 1 99999 1% /');
    // No file exists.
    const [, mark, paths] = / -- (\w+) (.*)$/.exec(script) ?? [];
    if (label.startsWith('read ')) return exits(0, `${mark}\n`.repeat(paths.split(' ').length));
    const step = /^step \d+: (.*)/.exec(label)?.[1];
    const event = step ?? Object.keys(EVENTS).find((name) => EVENTS[name].test(script));
    // On a gateway, a step runs only if the one before it went well.
    if (step && state.failed) return exits(1);
    if (event && !/^write|^extend/.test(event)) log.push(`${gateway} ${event}`);
    if (event === 'restore') return exits(0, state.confirmed ? 'confirmed' : 'restored');
    const fails = failing.includes(`${gateway} ${event}`);
    state.failed ||= fails;
    state.confirmed ||= event === 'confirm' && !fails;
    return exits(fails ? 1 : 0);
  }
  const connection = {
    shell: () => ({ run }),
    reconnect: async () =>
      lost === gateway && (!since || log.includes(since))
        ? Promise.reject(new ConnectionLost('timed out'))
        : connection,
    close() {},
  };
  return new Session(gateway, connection);
}

function planOf(session, standby, stages = ['last', undefined, 'first']) {
  const changes = stages.map((stage) =>
    plannedChange(session, { summary: stage ?? 'main', stage, run: ':', undo: ':' }),
  );
  const task = { role: 'a', name: 'a', module: 'command', params: {}, notify: [], tags: [] };
  const { manifest } = session.state;
  return {
    ...{ gateway: session.gateway, standby, changed: true, warnings: [], manifest, previous: manifest },
    tasks: [{ task, removal: false, changes }],
    secrets: session.payloads.keepSecrets({}),
  };
}

async function roll(names, trouble = {}) {
  const log = [];
  const sessions = names.map((name) => connect(name, log, trouble));
  for (const session of sessions) await session.gather([MANIFEST, SECRETS].map(fileState));
  const plans = sessions.map((session) => planOf(session, session.gateway === 'gw2', trouble.stages));
  const options = {
    command: 'apply',
    author: { who: 'test', operator: 'test' },
    accountOf: () => ({ summary: 'test', plan: '{}', fields: [] }),
    reporter: silent,
  };
  const status = await rollOut(sessions, plans, options).then(
    () => 0,
    (error) => error.exitStatus ?? error,
  );
  return { status, log: log.join(', ') };
}

const ARMED = 'gw1 lock, gw2 lock, gw1 arm, gw2 arm, gw2 first, gw1 first';
const CHANGED = `${ARMED}, gw2 main, gw1 main, gw1 last, gw2 last`;

test.each([
  ['all goes well', {}, 0, 'gw1 lock, gw1 arm, gw1 first, gw1 main, gw1 last, gw1 confirm'],
  ['the timer cannot be armed', { failing: ['gw1 arm'] }, 1, 'gw1 lock, gw1 arm, gw1 restore'],
  ['a step fails', { failing: ['gw1 main'] }, 3, 'gw1 lock, gw1 arm, gw1 first, gw1 main, gw1 restore'],
  ['it locks us out', { lost: 'gw1' }, 3, 'gw1 lock, gw1 arm, gw1 first, gw1 main, gw1 last, gw1 restore'],
])('one gateway, when %s', async (_, trouble, status, log) => {
  expect(await roll(['gw1'], trouble)).toEqual({ status, log });
});

test.each([
  ['all goes well', {}, 0, `${CHANGED}, gw1 confirm, gw2 confirm`],
  ['the second lock is refused', { failing: ['gw2 lock'] }, 1, 'gw1 lock, gw2 lock, gw1 restore'],
  [
    'the standby fails',
    { failing: ['gw2 main'] },
    3,
    `${ARMED}, gw2 main, gw2 abandon, gw1 restore, gw2 restore`,
  ],
  [
    'the standby locks us out',
    { lost: 'gw2' },
    3,
    `${ARMED}, gw2 main, gw2 abandon, gw1 restore, gw2 restore`,
  ],
  [
    'the master fails',
    { failing: ['gw1 main'] },
    3,
    `${ARMED}, gw2 main, gw1 main, gw2 abandon, gw1 restore, gw2 restore`,
  ],
  [
    "the master's change cuts the standby off",
    { lost: 'gw2', since: 'gw1 main' },
    3,
    `${CHANGED}, gw2 abandon, gw1 restore, gw2 restore`,
  ],
  [
    "the master's change cuts off a standby that has no more to do",
    { lost: 'gw2', since: 'gw1 main', stages: [undefined] },
    3,
    'gw1 lock, gw2 lock, gw1 arm, gw2 arm, gw2 main, gw1 main, gw2 abandon, gw1 restore, gw2 restore',
  ],
  [
    'only the master is confirmed',
    { failing: ['gw2 confirm'] },
    4,
    `${CHANGED}, gw1 confirm, gw2 confirm, gw2 restore`,
  ],
])('a pair whose standby is gw2, when %s', async (_, trouble, status, log) => {
  expect(await roll(['gw1', 'gw2'], trouble)).toEqual({ status, log });
});
