import { expect, test } from 'vitest';
import { merge } from '../../../src/inventory/learnt/merge.ts';
import { buildTopology } from '../../../src/inventory/topology/topology.ts';
import { announce, announcements } from '../../../src/operations/sync/announce.ts';
import { learn } from '../../../src/operations/sync/learn/cluster.ts';
import { HOSTNAME, node, service } from '../../cluster/objects.js';
import { inventoryWith, listedNodes, PARTS, RANGE, read, skips } from './fixtures.ts';

const services = { range: RANGE, range6: '2001:db8::200-203' };
const inventory = inventoryWith({
  network6: '2001:db8::/64',
  subnets: ['198.51.100.0/24'],
  nodes: listedNodes.map((one, index) => ({ ...one, address6: `2001:db8::7${index + 1}` })),
  sync: { ...PARTS, services },
});
const [cluster] = inventory.clusters;
const BOTH = { ipFamilies: ['IPv4', 'IPv6'] };

async function learnt(reading, before = {}) {
  const skip = skips();
  const around = { manager: 'us', taken: new Set(), others: [], probe: async () => [], skip };
  return { ...(await learn(reading, cluster, before, around)), skipped: skip.all };
}

test.each([
  [BOTH, ['192.0.2.200', '2001:db8::200']],
  [{ ipFamilies: ['IPv6'] }, ['2001:db8::200']],
  [{}, ['192.0.2.200']],
  [{ ...BOTH, loadBalancerIP: '2001:db8::203' }, ['192.0.2.200', '2001:db8::203']],
  [{ ...BOTH, loadBalancerIP: '192.0.2.202' }, ['192.0.2.202', '2001:db8::200']],
])('a Service with %j gets %j', async (spec, wanted) => {
  const { services, skipped } = await learnt({ chosenServices: [read(service('a', spec))] });
  expect([services.map(({ address }) => address), skipped]).toEqual([wanted, []]);
});

test('both addresses are served, named and announced', async () => {
  const web = read(service('a', BOTH));
  web.metadata.annotations[HOSTNAME] = 'a.example.org';
  const state = await learnt({ chosenServices: [web], namedServices: [web] });
  const merged = merge(inventory, { ocp: state });
  const { pools, dns } = buildTopology(merged.inventory, 'gw1');
  const both = ['192.0.2.200', '2001:db8::200'];
  expect(merged.warnings).toEqual([]);
  expect(pools.filter(({ kind }) => kind === 'service').map(({ address }) => address)).toEqual(both);
  expect(dns.records.filter(({ name }) => name === 'a.example.org').map(({ address }) => address)).toEqual(
    both,
  );

  const api = { patch: async (_path, _manager, { status }) => void (web.status = status) };
  const wrong = () => announcements(api, [web], state.services, { ...services, manager: 'us' });
  await announce(wrong(), () => {});
  expect([web.status.loadBalancer.ingress.map(({ ip }) => ip), wrong()]).toEqual([both, []]);
});

test('a node in a subnet is learnt', async () => {
  const { nodes, skipped } = await learnt({ members: [read(node('far1', '198.51.100.81'))] });
  expect([nodes.map(({ address }) => address), skipped]).toEqual([['198.51.100.81'], []]);
});
