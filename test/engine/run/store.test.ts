import { expect, test } from 'vitest';
import { copyName, newRunId, outdated, RUN_ID } from '../../../src/engine/plan/store.ts';

const series = (count, command, state = 'confirmed') =>
  Array.from({ length: count }, (_, index) => ({ id: `${command}-${state}-${index}`, command, state }));

test('snapshots push out only their like', () => {
  const all = [...series(20, 'apply'), ...series(10, 'sync'), ...series(6, 'apply', 'restored')];
  const next = (command) => outdated(all, { id: 'new', command, state: 'confirmed' });
  expect(next('sync')).toEqual(['sync-confirmed-0', 'apply-restored-0']);
  expect(next('rollback')).toEqual(['apply-confirmed-0', 'apply-restored-0']);
});

test('run ids sort by age, also within a second', () => {
  const ids = [5, 40, 999, 1000].map((milliseconds) =>
    newRunId(new Date(Date.UTC(2026, 0, 31, 9, 30) + milliseconds)),
  );
  expect(ids.toSorted()).toEqual(ids);
  expect(ids.every((id) => RUN_ID.test(id) && id.startsWith('20260131-0930'))).toBe(true);
});

test('different paths get different, plain names in a snapshot', () => {
  expect(['/etc/pf.conf', '/etc+pf.conf', '/a b(c)'].map(copyName)).toEqual([
    'etc+pf.conf',
    'etc%2bpf.conf',
    'a%20b%28c%29',
  ]);
});
