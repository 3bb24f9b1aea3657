import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLab, until } from '../lab/harness.js';
import { answering, API, expectClosed, members, NODES, succeed } from './serving.js';

const ALL = ['192.0.2.71', '192.0.2.72', '192.0.2.73'];

let lab;
const pools = () => Promise.all(['ocp-api', 'ocp-http', 'ocp-https'].map((pool) => members(lab, pool)));

beforeAll(async () => {
  lab = await startLab();
});
afterAll(() => lab?.stop());

test('apply succeeds before the cluster exists, and says that it is waiting', async () => {
  await lab.backend('all', 'all', 'stopped');
  expect(await succeed(lab, 'apply')).toContain('waiting for the cluster');
  await expectClosed(lab, 'lan-client', API, 6443);

  await lab.backend('all', 'all', 'up');
  await until(async () => expect(await pools()).toEqual([ALL, ALL, ALL]), 15);
});

test('a node that fails its check leaves the pools within 30 s, and comes back by itself', async () => {
  await lab.backend('ocp1', 'api', 'unhealthy');
  await lab.backend('ocp2', 'router', 'unhealthy');
  await lab.backend('ocp3', 'router', 'silent');
  await until(async () => expect(await pools()).toEqual([ALL.slice(1), [ALL[0]], [ALL[0]]]), 30);
  expect(await answering(lab, 'lan-client', API, 6443)).toEqual(['ocp2', 'ocp3']);

  await lab.backend('all', 'all', 'up');
  await until(async () => expect(await pools()).toEqual([ALL, ALL, ALL]), 15);
  expect(await answering(lab, 'lan-client', API, 6443)).toEqual(NODES);
});

test('a change is rolled back when it empties a pool whose members are healthy', async () => {
  const before = await lab.state('gw1');
  const original = await lab.read('gw1', '/usr/local/bin/ocp_router_check');
  await lab.sh('operator', 'mkdir -p templates/relayd');
  await lab.sh('operator', 'cat >templates/relayd/ocp_router_check.sh', {
    input: original.replace('1936', '1937'),
  });
  await lab.changeInventory(({ clusters }) => clusters[0].nodes.pop());

  const { status, stderr } = await lab.run('apply');
  expect(stderr).toContain('relayd has no member for ocp-http, although 192.0.2.71 passes its check');
  expect(status).toBe(3);
  expect(await lab.state('gw1')).toEqual(before);
});
