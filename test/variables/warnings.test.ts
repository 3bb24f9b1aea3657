import { expect, test } from 'vitest';
import { stockSite } from '../../src/site/types.ts';
import { buildTopology } from '../../src/topology/topology.ts';
import { changeWarnings } from '../../src/variables/variables.ts';
import { compact, node } from '../topology/inventories.ts';

const hosts = [
  { address: '192.0.2.71', status: 'up' },
  { address: '192.0.2.72', status: 'down' },
];
const summary = [{ name: 'ocp-api', tables: [{ hosts }] }];
const warnings = (after, running = summary) =>
  changeWarnings(buildTopology(compact(), 'gw1'), buildTopology(after, 'gw1'), stockSite, running);

test('draining the last healthy member is warned of', () => {
  expect(warnings(compact({ nodes: [node(1, { drained: true }), node(2)] }))).toEqual([
    'ocp-api (192.0.2.70 port 6443) is serving now, and none of its healthy members (ocp1) stays',
  ]);
});

test('so is removing a pool that serves', () => {
  expect(warnings(compact({ loadBalancer: false }))).toEqual([
    'ocp-api (192.0.2.70 port 6443) is serving now, and it will be removed',
  ]);
});

test('nothing is said while a healthy member stays, or nothing serves', () => {
  expect(warnings(compact({ nodes: [node(1)] }))).toEqual([]);
  expect(warnings(compact({ nodes: [node(3)] }), [])).toEqual([]);
});
