import { expect, test } from 'vitest';
import { sealed, unsealed } from '../../src/engine/plan/replaced.ts';

const content = Buffer.from('key hunter2\n').toString('base64');

test.each([
  ['file', 'content', null],
  ['line', 'line', { content: '', places: [] }],
])('what a %s with a secret replaced is a secret too', (module, param, lost) => {
  const taskWith = (text) => ({
    module,
    params: { path: '/f', match: '^key', [param]: text },
    origin: { content },
  });
  const { task, secrets } = sealed(taskWith('key <secret:key>'), {});
  expect(JSON.stringify(task)).not.toContain(content);
  expect(unsealed(task, secrets).origin).toEqual({ content });
  expect(unsealed(task, {}).origin).toEqual(lost);
  expect(sealed(taskWith('key public'), {}).secrets).toEqual({});
  expect(sealed(taskWith('key public'), secrets).secrets).toEqual(secrets);
});
