import { expect, test } from 'vitest';
import { emptyState, withIdentities } from '../../../src/inventory/learnt/state.ts';
import { stateAfter } from '../../../src/operations/apply/sync-state.ts';
import { parseState } from '../../../src/operations/gateways/sync-record.ts';
import { ApiError } from '../../../src/operations/sync/api.ts';
import { identify } from '../../../src/operations/sync/identity.ts';
import { node } from '../../cluster/objects.js';

const cluster = {
  ...{ name: 'ocp', baseDomain: 'example.com', network: '192.0.2.0/24', sync: {} },
  nodes: [{ name: 'ocp1', address: '192.0.2.71' }],
};
const uid = (value, object = { metadata: {} }) => ({
  ...object,
  metadata: { ...object.metadata, uid: value },
});
const master = uid('n1', node('ocp1', '192.0.2.71', 'master'));

/** A number in place of a list is the status that the API answers with. */
function api({ host = 'api.ocp.example.com', ...more }) {
  const lists = { namespaces: [uid('ns')], services: [uid('svc')], nodes: [master], ...more };
  async function list(path, _, take) {
    const answer = lists[path.split('/').at(-1)];
    if (typeof answer === 'number') throw new ApiError(answer, String(answer));
    answer.forEach(take);
  }
  return { server: `https://${host}:6443`, list };
}

test.each([
  ['at first contact', {}, [], ['ns', 'svc']],
  ['by address', { host: '192.0.2.70' }, [], ['ns', 'svc']],
  ['with only a new worker', { nodes: [node('w', '192.0.2.99')] }, [], ['ns', 'svc']],
  ["under the first release's RBAC", { namespaces: 403 }, [], ['svc']],
  ['that may list only nodes', { namespaces: 403, services: 403 }, [], ['n1']],
  ['that may list only Services', { namespaces: 403, nodes: 403 }, [], ['svc']],
  ['with more rights than before', {}, ['n1'], ['ns', 'svc']],
  ['whose Service was made anew', {}, ['ns', 'old'], ['ns', 'svc']],
  ['under another name, once pinned', { host: 'api.example.org', nodes: 500 }, ['ns'], ['ns', 'svc']],
])('takes the cluster %s', async (_, answers, pinned, identity) => {
  expect(await identify(api(answers), cluster, pinned, false)).toEqual(identity);
});

test.each([
  [{ host: 'api.prod.example.com' }, [], 'that of the cluster prod.example.com'],
  [{ nodes: [node('m', '192.0.2.91', 'control-plane')] }, [], 'control plane is at 192.0.2.91'],
  [{ nodes: [node('w', '198.51.100.9')] }, [], 'none of its nodes is in 192.0.2.0/24'],
  [{}, ['other'], 'not the installation'],
  [{ namespaces: 403, services: 403 }, ['other'], 'not the installation'],
])('refuses another until it is trusted: %#', async (answers, pinned, why) => {
  await expect(identify(api(answers), cluster, pinned, false)).rejects.toThrow(
    new RegExp(`${why}[^]*--trust ocp`),
  );
  const identity = await identify(api(answers), cluster, pinned, true);
  expect(await identify(api(answers), cluster, identity, false)).toEqual(identity);
});

test('an API that fails is not taken for one that hides its identity', async () => {
  await expect(identify(api({ namespaces: 500 }), cluster, [], false)).rejects.toThrow('cannot list');
});

test('an apply keeps the pins of the clusters that stay, and a state with none is of version 1', () => {
  const pinned = withIdentities(emptyState, { 'ocp.example.com': ['a'], 'gone.example.com': ['b'] });
  const after = (one) =>
    stateAfter(parseState('gw1', pinned), {
      recorded: { clusters: [one] },
      play: { roles: [] },
      clusters: {},
    });
  expect(after(cluster)).toMatchObject({ version: 2 });
  expect(after(cluster).identities).toEqual({ 'ocp.example.com': ['a'] });
  expect(after({ ...cluster, name: 'new' })).toMatchObject({ version: 1, identities: undefined });
});
