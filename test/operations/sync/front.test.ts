import { expect, test } from 'vitest';
import { merge } from '../../../src/inventory/learnt/merge.ts';
import { emptyState, syncStateSchema, withIdentities } from '../../../src/inventory/learnt/state.ts';
import { learn } from '../../../src/operations/sync/learn/cluster.ts';
import { ingress, route } from '../../cluster/objects.js';
import { inventoryWith, read, skips } from './fixtures.ts';

const tls = { certificate: 'a.crt', key: 'a.key', backendCa: 'ca.crt' };
const inventory = inventoryWith(
  {
    sync: { front: {}, dns: { domains: ['example.org'] } },
    shards: [{ name: 'inner', vip: '192.0.2.77', domain: 'inner.example.net' }],
  },
  {
    dns: { records: [{ name: 'nas.example.org', address: '192.0.2.9' }] },
    front: {
      vip: '192.0.2.90',
      sites: [
        { name: 'plain', cluster: 'ocp', syncDomains: ['example.org', 'example.com'] },
        { name: 'secure', cluster: 'ocp', syncDomains: 'secure.example.org', tls },
        { name: 'inner', cluster: 'ocp', shard: 'inner', syncDomains: 'in.example.org' },
        { name: 'web', hostnames: ['web.example.org', '*.w.example.org'], backends: '192.0.2.40' },
      ],
    },
  },
);

const withTls = (object, tls) => ({ ...object, spec: { ...object.spec, tls } });

async function publish(object, { others = [], reading = {}, before = {} } = {}) {
  const skip = skips();
  const of = (kind) => (object?.kind === kind ? [read(object)] : []);
  const lists = { routes: [], frontRoutes: of('Route'), frontIngresses: of('Ingress'), ...reading };
  const learnt = await learn(lists, inventory.clusters[0], before, { others, skip });
  const merged = merge(inventory, { ocp: learnt });
  const published = merged.inventory.front.sites
    .slice(0, 3)
    .flatMap(({ name, hostnames }) => hostnames.map((host) => `${host} in ${name}`));
  return { published, warnings: [...skip.all, ...merged.warnings], clusters: merged.clusters };
}

test.each([
  [route('a', 'A.example.org'), 'a.example.org in plain'],
  [ingress('a', '*.a.example.org'), '*.a.example.org in plain'],
  [withTls(route('a', 'a.secure.example.org'), { termination: 'edge' }), 'a.secure.example.org in secure'],
  [route('a', 'a.in.example.org', { routerName: 'inner' }), 'a.in.example.org in inner'],
])('a labelled object is published: %#', async (object, where) => {
  expect(await publish(object)).toMatchObject({ published: [where], warnings: [] });
});

const annotations = { 'route.openshift.io/termination': 'passthrough' };
test.each([
  [route('a', 'a.example.org" forward to <x>'), 'not a domain name'],
  [route('a', '[a-z].example.org'), 'not a domain name'],
  [route('a', 'a.example.net'), 'outside the domains allowed'],
  [route('a', 'a.example.org', { routerName: 'inner' }), 'allowed for shard inner'],
  [route('a', 'web.example.org'), 'would take the place of web.example.org'],
  [route('a', 'a.w.example.org'), 'would take the place of *.w.example.org'],
  [route('a', 'nas.example.org'), 'would take the place of nas.example.org'],
  [ingress('a', '*.example.org'), 'would take the place of'],
  [route('a', 'console.apps.ocp.example.com'), 'stays on its ingress VIP'],
  [route('a', 'api.ocp.example.com'), "a cluster's own domain"],
  [withTls(route('a', 'a.secure.example.org'), { termination: 'passthrough' }), 'needs TLS passthrough'],
  [ingress('a', 'a.secure.example.org', { annotations }), 'needs TLS passthrough'],
  [withTls(route('a', 'a.example.org'), { termination: 'edge' }), 'no "backendCa"'],
  [withTls(ingress('a', 'a.example.org'), [{ hosts: ['a.example.org'] }]), 'no "backendCa"'],
])('a name is skipped: %#', async (object, why) => {
  expect(await publish(object)).toMatchObject({ published: [], warnings: [expect.stringContaining(why)] });
});

test.each(['hosts', 'names'])('another cluster keeps the %s that it has', async (part) => {
  const others = [['test', { [part]: [{ source: 'Route b/b', name: 'a.example.org' }] }]];
  expect(await publish(route('a', 'a.example.org'), { others })).toMatchObject({
    published: [],
    warnings: ['Route default/a: a.example.org belongs to cluster test'],
  });
});

test('a published name resolves to the front address, although sync.dns also sees its Route', async () => {
  const object = route('a', 'a.example.org');
  const { clusters, warnings } = await publish(object, { reading: { routes: [read(object)] } });
  expect(warnings).toEqual([]);
  expect(clusters.ocp).toMatchObject({ names: [], hosts: [{ name: 'a.example.org' }] });
});

test('names stay while the API serves no Routes, and are stored as version 3', async () => {
  const { clusters } = await publish(route('a', 'a.example.org'));
  const later = await publish(undefined, { before: clusters.ocp, reading: { frontRoutes: undefined } });
  expect(later.published).toEqual(['a.example.org in plain']);
  const stored = JSON.parse(JSON.stringify(withIdentities({ ...emptyState, clusters })));
  expect(syncStateSchema.parse(stored)).toEqual({ ...emptyState, version: 3, clusters });
});
