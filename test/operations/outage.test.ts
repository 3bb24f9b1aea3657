import { expect, test } from 'vitest';
import { buildTopology } from '../../src/inventory/topology/topology.ts';
import { poolsAtRisk } from '../../src/operations/apply/outage.ts';
import { compact, node } from '../inventory/topology/inventories.ts';
import { poolsOf } from './status/pools.ts';

test.each([
  ['a healthy member stays', 'Udd', { nodes: [node(1)] }, []],
  ['the cluster is not installed', 'ddd', { nodes: [node(4)], apiVip: '192.0.2.69' }, []],
  ['only its name changes', 'UUU', { name: 'other' }, []],
  ['relayd has just restarted, and all stay', '???', {}, []],
  [
    'the last healthy member is drained',
    'Udd',
    { nodes: [node(1, { drained: true }), node(2)] },
    ['ocp-api'],
  ],
  ['every address is new', 'UUU', { nodes: [node(4)] }, ['ocp-api']],
  ['every address is new, just after a restart', '???', { nodes: [node(4)] }, ['ocp-api']],
  ['the VIP moves', 'UUU', { apiVip: '192.0.2.69' }, ['ocp-api']],
  ['the balancer is switched off', 'UUU', { loadBalancer: false }, ['ocp-api']],
])('what is at risk when %s', (_, letters, change, names) => {
  const risks = poolsAtRisk(
    poolsOf(compact(), { 6443: letters }),
    buildTopology(compact(change), 'gw1').pools,
  );
  expect(risks.map(({ now }) => now.name)).toEqual(names);
});
