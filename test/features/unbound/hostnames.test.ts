// Nodes whose names lie outside the cluster's domain.
import { expect, test } from 'vitest';
import { regroup, rename } from '../../../src/cli/wizard/nodes.ts';
import { importInventory } from '../../../src/inventory/import/inventory.ts';
import { merge } from '../../../src/inventory/learnt/merge.ts';
import { parseInventory } from '../../../src/inventory/read.ts';
import { namesOf } from '../../../src/inventory/shorthand.ts';
import { learnNodes } from '../../../src/operations/sync/learn/nodes.ts';
import { node as nodeObject } from '../../cluster/objects.js';
import { compact, node } from '../../inventory/topology/inventories.ts';
import { inventoryWith, read, skips } from '../../operations/sync/fixtures.ts';
import { router } from './router.ts';

const pointers = (inventory) => router([], inventory).values('local-data-ptr');

test("import carries the nodes' real names into their records", () => {
  const file = new URL('../../fixtures/import/outside-names.yaml', import.meta.url).pathname;
  const flags = { gateway: '192.0.2.1', interface: 'igc1', apiVip: '192.0.2.70', ingressVip: '192.0.2.75' };
  const inventory = parseInventory(importInventory([file], flags).text, 'imported');
  expect(pointers(inventory).slice(2)).toEqual(
    [1, 2, 3].map((n) => `192.0.2.7${n} 300 ocp${n}.rack4.example.com.`),
  );
  expect(router([], inventory).values('local-data')).toEqual(
    expect.arrayContaining(['ocp', 'rack4'].map((label) => `ocp1.${label}.example.com. 300 IN A 192.0.2.71`)),
  );
});

// prettier-ignore
test.each([
  [['a', 'b.ocp.example.com'], [{ name: 'a' }, { name: 'b' }]],
  [['a.lan'], [{ name: 'a', hostname: 'a.lan' }]],
  [['n.r1.lan', 'n.r2.lan'], [{ name: 'n-r1', hostname: 'n.r1.lan' }, { name: 'n-r2', hostname: 'n.r2.lan' }]],
])('nodes called %j', (called, fields) => {
  expect(namesOf(called, 'ocp.example.com')).toEqual(fields);
});

test.each([
  ['api.ocp.example.com', /needs that name/],
  ['ocp2.ocp.example.com', /needs that name/],
  ['two.lan', /already resolves/],
  ['one', /has no domain/],
])('the host name %s is refused', (hostname, message) => {
  expect(() => compact({ nodes: [node(1, { hostname }), node(2, { hostname: 'two.lan' })] })).toThrow(
    message,
  );
});

test('the wizard takes whole names', () => {
  const cluster = {
    name: 'ocp',
    baseDomain: 'example.com',
    nodes: [node(1, { hostname: 'old.lan' }), node(2)],
  };
  expect(rename(cluster, [], 'one, Two.rack4.example.com.')).toEqual([
    [[0, 'name'], 'one'],
    [[0, 'hostname'], undefined],
    [[1, 'name'], 'two'],
    [[1, 'hostname'], 'two.rack4.example.com'],
  ]);
  expect(regroup(cluster, [], 'worker', 'w.lan=192.0.2.81')).toEqual([
    [[2], { name: 'w', hostname: 'w.lan', address: '192.0.2.81', role: 'worker' }],
  ]);
});

test('sync learns a real name, but only in a domain that the inventory speaks of', () => {
  const inventory = inventoryWith({ sync: { nodes: {} } });
  const skip = skips();
  const objects = [
    nodeObject('ocp1.rack4.example.com', '192.0.2.71', 'master'),
    nodeObject('worker1.rack4.example.com', '192.0.2.81'),
    nodeObject('www.example.net', '192.0.2.82'),
  ];
  const nodes = learnNodes(objects.map(read), inventory.clusters[0], skip);
  expect(pointers(merge(inventory, { ocp: { nodes } }).inventory)).toEqual(
    expect.arrayContaining([
      '192.0.2.71 300 ocp1.rack4.example.com.',
      '192.0.2.81 300 worker1.rack4.example.com.',
      '192.0.2.82 300 www.ocp.example.com.',
    ]),
  );
  expect(skip.all).toEqual([expect.stringContaining('the host name of Node www.example.net')]);
});
