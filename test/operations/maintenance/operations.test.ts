import { expect, test } from 'vitest';
import { verdict } from '../../../src/operations/drill.ts';
import { clustersNamed, findHost } from '../../../src/operations/maintenance/find.ts';
import { addBootstrap, removeBootstrap, setDrain } from '../../../src/operations/maintenance/operations.ts';
import { compact, fleet } from '../../inventory/topology/inventories.ts';
import { poolsOf } from '../status/pools.ts';

const two = fleet(2, 3);

test('a node is found by its name, whole name or address, and in one cluster of several', () => {
  const home = (word, cluster?) => findHost(clustersNamed(two, cluster), word).cluster.name;
  expect([home('N1.c1.example.com.'), home('10.0.1.1'), home('n1', 'c1')]).toEqual(['c1', 'c0', 'c1']);
  expect(() => home('n1')).toThrow('add --cluster c0 or --cluster c1');
  expect(() => home('n1', 'c2')).toThrow('no cluster "c2"');
  expect(() => findHost(compact().clusters, 'opc1')).toThrow('did you mean "ocp1"?');
});

test('a bootstrap host goes to the cluster on whose network it is', () => {
  expect(addBootstrap(two.clusters, '10.1.0.9').paths).toContain('clusters.c1.bootstrap');
  expect(() => addBootstrap(two.clusters, '10.2.0.9')).toThrow("outside the cluster's network");
  for (const bad of ['bootstrap', '10.1.0.09', '2001:db8::79', '10.1.0.9/16', ''])
    expect(() => addBootstrap(two.clusters, bad)).toThrow('is not an IPv4 address');
});

test.each([
  [{ 6443: 'dddU', 22623: 'dddU' }, true],
  [{ 6443: 'UddU', 22623: 'dUdU' }, true],
  [{ 6443: 'dUdd', 22623: 'dUdd' }, false],
])('with %j, the bootstrap host is needed: %s', (letters, needed) => {
  const inventory = compact({ bootstrap: '192.0.2.79' });
  expect(removeBootstrap(inventory.clusters).objection(poolsOf(inventory, letters)) !== undefined).toBe(
    needed,
  );
});

test.each([
  [{ 6443: 'UUd', 80: 'Udd' }, true, 'ocp1 is the last healthy member of ocp-http, ocp-https'],
  [{ 6443: 'UUd', 80: 'dUd' }, true, undefined],
  [{}, true, undefined],
  [{ 80: 'Udd' }, false, undefined],
])('with %j, setting drained to %s meets: %s', (letters, drained, cause) => {
  const [cluster] = compact().clusters;
  expect(setDrain(cluster, cluster.nodes[0], drained).objection(poolsOf(compact(), letters))?.cause).toBe(
    cause,
  );
});

test.each([
  [{ left: 30, returned: 5 }, []],
  [{ left: 30.1, returned: 5 }, ['ocp1 was still in api after 30 s']],
  [{}, ['ocp1 was still in api after 30 s']],
  [{ left: 12 }, ['ocp1 was not back in api 35 s after the cut']],
])("a drill's times of %j give %j", (times, causes) => {
  expect(verdict('gw1', 'ocp1', [{ pool: { name: 'api' }, ...times }]).map(({ cause }) => cause)).toEqual(
    causes,
  );
});
