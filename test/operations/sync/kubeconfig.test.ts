import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { loadKubeconfig } from '../../../src/operations/sync/kubeconfig.ts';

const whole = (context, host) => ({
  'current-context': context,
  contexts: [{ name: context, context: { cluster: context, user: 'admin' } }],
  clusters: [
    { name: context, cluster: { server: `https://${host}.example`, 'certificate-authority': 'ca.pem' } },
  ],
  users: [{ name: 'admin', user: { token: host } }],
});

const folder = mkdtempSync(`${tmpdir()}/ocpgw-kubeconfig-`);
for (const [name, data] of Object.entries({
  a: whole('a', 'a'),
  b: whole('b', 'b'),
  twin: whole('a', 'twin'),
  choice: { 'current-context': 'b' },
  unset: { ...whole('a', 'a'), 'current-context': '' },
  partial: { clusters: [{ name: 'unused', cluster: {} }], contexts: null },
  empty: undefined,
})) {
  mkdirSync(`${folder}/${name}`);
  writeFileSync(`${folder}/${name}/config`, data ? stringify(data) : '');
}
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

function load(list, context) {
  vi.stubEnv('KUBECONFIG', list.replace(/\w+/g, `${folder}/$&/config`));
  vi.stubEnv('KUBERNETES_SERVICE_HOST', '');
  return loadKubeconfig(undefined, context);
}

test.each([
  ['a:b', undefined, 'a', 'a'],
  ['b:a', undefined, 'b', 'b'],
  ['a:b', 'b', 'b', 'a'],
  ['a:twin', undefined, 'a', 'a'],
  ['twin:a', undefined, 'twin', 'twin'],
  ['a:a', undefined, 'a', 'a'],
  [':absent:empty:partial::b:', undefined, 'b', 'b'],
  ['choice:a:b', undefined, 'b', 'a'],
  ['unset:b', undefined, 'b', 'a'],
])('KUBECONFIG=%s with context %s leads to %s, with the token of %s', (list, context, host, token) => {
  const config = load(list, context);
  expect(config.getCurrentCluster()).toMatchObject({
    server: `https://${host}.example`,
    caFile: `${folder}/${host}/ca.pem`,
  });
  expect(config.getCurrentUser().token).toBe(token);
});

test.each([
  ['absent', 'names no cluster'],
  ['unset', 'names no cluster'],
  ['choice:a', 'has no context "b"'],
])('KUBECONFIG=%s %s', (list, cause) => {
  expect(() => load(list)).toThrow(cause);
});
