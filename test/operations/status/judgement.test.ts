import { expect, test } from 'vitest';
import { certificateFindings, merge, pairFindings } from '../../../src/operations/status/findings.ts';
import { phaseOf } from '../../../src/operations/status/phase.ts';
import { poolFindings } from '../../../src/operations/status/pool-findings.ts';
import { compact, dualStack, node } from '../../inventory/topology/inventories.ts';
import { poolsOf } from './pools.ts';

const installing = compact({ bootstrap: '192.0.2.79' });
const controlPlane = { 6443: 'UUU', 22623: 'UUU', 22624: 'UUU' };
const drained = compact({ nodes: [node(1, { drained: true }), node(2), node(3)] });
const shard = compact({ shards: [{ name: 'in', vip: '192.0.2.76', domain: 'in.example.com' }] });

test.each([
  ['nothing is up', installing, {}, 'waiting', []],
  ['only bootstrap is', installing, { 6443: 'dddU', 22623: 'dddU' }, 'bootstrapping', []],
  [
    'the two ports are up on different nodes',
    installing,
    { 6443: 'UddU', 22623: 'dUdU' },
    'bootstrapping',
    [],
  ],
  ['one node has both', installing, { 6443: 'UddL', 22623: 'UddL' }, 'bootstrap-removable', []],
  [
    'mock nodes came and went before the installation',
    installing,
    { 6443: 'Lddd', 80: 'Ldd' },
    'waiting',
    [],
  ],
  ['an agent-based installation serves Ignition', compact(), { 22623: 'Udd' }, 'bootstrapping', []],
  ['no router is up yet', compact(), controlPlane, 'waiting-for-routers', []],
  ['two routers run on three nodes', compact(), { ...controlPlane, 80: 'ULU' }, 'serving', []],
  ['a single node runs one', compact({ nodes: [node(1)] }), { ...controlPlane, 80: 'U' }, 'serving', []],
  ['one of two is on a drained node', drained, { ...controlPlane, 80: 'UUd' }, 'serving', []],
  [
    'a shard has one router',
    shard,
    { ...controlPlane, 80: 'UUd', 'ocp.in-http': 'Udd', 'ocp.in-https': 'Udd' },
    'serving',
    [],
  ],
  [
    'only one router is left',
    compact(),
    { ...controlPlane, 80: 'ULd' },
    'serving',
    ['ocp-http', 'ocp-https'],
  ],
  ['an API server is down', compact(), { ...controlPlane, 6443: 'ULU', 80: 'UUd' }, 'serving', ['ocp-api']],
  ['all of them are', compact(), { ...controlPlane, 6443: 'ddd', 80: 'UUd' }, 'api-down', ['ocp-api']],
  [
    'the IPv6 API is',
    compact(dualStack),
    { ...controlPlane, 80: 'UUd', 'ocp-api6': 'ddd' },
    'serving',
    ['ocp-api6'],
  ],
  ['a cluster that served is gone', compact(), { 6443: 'LLL' }, 'waiting', ['ocp-api']],
  [
    'relayd has just started',
    compact(),
    { 6443: '???', 22623: '???', 22624: '???', 80: '???' },
    'unknown',
    [],
  ],
])('when %s', (_, inventory, letters, phase, faulty) => {
  const [cluster] = inventory.clusters;
  const pools = poolsOf(inventory, letters);
  expect(phaseOf(cluster, pools)).toBe(phase);
  const { faults } = merge(pools.map((pool) => poolFindings(pool, cluster, phase)));
  expect(faults.map(({ place }) => place)).toEqual(faulty);
});

test.each([
  ['master', 'backup', 'UUU', true, []],
  ['master', 'master', 'UUU', true, ['both gateways are master of 192.0.2.70']],
  ['backup', 'init', 'UUU', true, ['no gateway is master of 192.0.2.70']],
  ['backup', 'init', 'UUU', false, []],
  ['master', 'backup', 'ddd', true, ['finds no healthy member for ocp-api, and its peer does']],
])('a pair that is %s and %s, with the API %s on the second', (first, second, letters, allAnswer, causes) => {
  const gateway = (role, api) => ({
    vips: [{ address: '192.0.2.70', role }],
    pools: poolsOf(compact(), { 6443: api }),
  });
  const found = pairFindings([gateway(first, 'UUU'), gateway(second, letters)], allAnswer);
  expect(found.map(({ cause }) => cause)).toEqual(causes);
});

test.each([
  ['2026-01-31T00:00:00Z', {}],
  ['2026-01-30T23:00:00Z', { warnings: [{ cause: 'its certificate expires in 29 days, on 2026-01-30' }] }],
  ['2025-12-31T23:59:59Z', { faults: [{ cause: 'its certificate expired on 2025-12-31' }] }],
])('on 2026-01-01, a certificate that ends at %s', (expires, expected) => {
  const found = certificateFindings(
    { service: 'wiki', kind: 'certificate', expires },
    new Date('2026-01-01'),
  );
  expect(found).toMatchObject(expected);
  expect(Object.keys(found)).toEqual(Object.keys(expected));
});
