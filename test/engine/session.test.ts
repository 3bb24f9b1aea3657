import { expect, test } from 'vitest';
import { Session } from '../../src/engine/plan/session.ts';
import { succeeds } from '../../src/openbsd/fact.ts';
import { ConnectionLost } from '../../src/ssh/types.ts';
import { exits } from './modules/host.ts';

const [a, b] = ['a', 'b'].map(succeeds);

/** `asked` has the commands of each shell. Only the first `allowed` shells work. */
function sessionWith(allowed) {
  const asked = [];
  function shell() {
    const commands = [];
    const works = asked.push(commands) <= allowed;
    return {
      async run(command) {
        if (!works) throw new ConnectionLost('no session');
        commands.push(command);
        return exits(0);
      },
    };
  }
  return { session: new Session('gw1', { shell }), asked };
}

test.each([
  [2, ['aa', 'bb']],
  [1, ['abab', '']],
])('with %i shells allowed, each of two plans reads each fact once', async (allowed, expected) => {
  const { session, asked } = sessionWith(allowed);
  for (let plans = 0; plans < 2; plans++) {
    session.forget();
    await session.gather([a]);
    await session.readAhead(() => [a, b]);
    await session.gather([a, b]);
    expect(session.facts.get(b)).toBe(true);
  }
  expect(asked.map((commands) => commands.join(''))).toEqual(expected);
});
