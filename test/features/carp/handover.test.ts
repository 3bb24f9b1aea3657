import { afterEach, expect, test, vi } from 'vitest';
import { awaitHandover } from '../../../src/features/carp/handover.ts';

vi.mock('node:timers/promises', () => ({
  setTimeout: (milliseconds) => Promise.resolve(vi.setSystemTime(Date.now() + milliseconds)),
}));
afterEach(() => vi.useRealTimers());

const address = '192.0.2.70';

/** Each read finds the next of these states, and the last one stays. */
const gateway = (...states) => ({
  state: { manifest: { tasks: [{ module: 'carp', params: { address } }] } },
  facts: { get: () => [{ carp: { state: states[0], advbase: 1 }, addresses: [{ address }] }] },
  read: () => states.length > 1 && states.shift(),
});

test.each([
  ['a steady pair', ['MASTER'], ['BACKUP'], 0],
  ['a pair without links', ['INIT'], ['INIT'], 0],
  ['a master that gives way', ['MASTER'], ['MASTER', 'MASTER', 'BACKUP'], 500],
  ['a backup that takes over', ['BACKUP', 'MASTER'], ['BACKUP'], 250],
  ['two masters that stay', ['MASTER'], ['MASTER'], 5000],
])('%s is waited for no longer than needed', async (_, first, second, milliseconds) => {
  vi.useFakeTimers({ now: 0 });
  await awaitHandover([gateway(...first), gateway(...second)]);
  expect(Date.now()).toBe(milliseconds);
});
