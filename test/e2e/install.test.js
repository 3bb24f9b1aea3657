// docs/installing.md, played through.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLab, until } from '../lab/harness.js';
import { quickChecks, report, states, statusWhere, told } from './operating.js';
import { addresses, answering, API, INGRESS, succeed } from './serving.js';

let lab;
const phase = (wanted, more = () => {}) =>
  statusWhere(lab, (status) => {
    expect(status).toMatchObject({ exit: 0, faults: [], clusters: [{ phase: wanted }] });
    more(status);
  });

beforeAll(async () => {
  lab = await startLab();
  await lab.backend('all', 'all', 'stopped');
  await quickChecks(lab);
});
afterAll(() => lab?.stop());

test('before the first apply there is no frontend', async () => {
  const status = await report(lab, 'status');
  expect([status.exit, ...told(status.faults)]).toEqual([2, 'gw1: nothing has been applied yet']);
  const { status: exit, stdout } = await lab.run('verify', '--gateway-only');
  expect([exit, stdout]).toEqual([2, expect.stringContaining(`no frontend on ${API}:6443`)]);
});

test('after it the gateway waits for the cluster, and lacks only backends', async () => {
  await succeed(lab, 'apply');
  expect((await phase('waiting')).warnings).toEqual([]);
  expect(await succeed(lab, 'status')).toMatch(
    /waiting for the cluster[^]*ocp1 .* down[^]*ocp3: cannot connect \(6443/,
  );
  expect(await succeed(lab, 'verify')).toMatch(/not checked +The API is served .* no backend yet/);
});

test('a mock node proves the whole path', async () => {
  const mock = lab.spawnOn('ocp1', 'exec ocpgw-provision mock-node --name mock1');
  await mock.waitFor('192.0.2.1 checks 6443: GET /readyz 200');
  await statusWhere(lab, ({ clusters }) => expect(clusters[0].phase).toBe('serving'));
  await until(async () => {
    for (const [vip, port] of [
      [API, 6443],
      [INGRESS, 80],
      [INGRESS, 443],
    ])
      expect(await lab.get('routed-client', vip, port)).toEqual({ node: 'mock1', client: '198.51.100.50' });
    for (const port of [22623, 22624])
      expect(await lab.get('ocp2', API, port)).toEqual({ node: 'mock1', client: API });
  });
  expect(await succeed(lab, 'verify')).toContain('0 failed, 0 not checked');

  await mock.kill('SIGUSR2');
  await mock.waitFor('GET /readyz 500');
  await statusWhere(lab, (status) => expect(states(status, 'ocp-api').ocp1).toBe('down'));
  await mock.kill('SIGINT');
  expect((await mock.done).status).toBe(0);
});

test('mock-node says what to do when it may not bind ports 80 and 443', async () => {
  const withoutRight = 'setpriv --bounding-set -net_bind_service ocpgw-provision mock-node';
  const { status, stderr } = await lab.on(
    'ocp1',
    `echo 1024 >/proc/sys/net/ipv4/ip_unprivileged_port_start; ${withoutRight}`,
  );
  expect([status, stderr]).toEqual([1, expect.stringMatching(/port 80, 443 .* only root[^]*sudo or doas/)]);
});

test('the bootstrap host comes up, and cannot be removed yet', async () => {
  await succeed(lab, 'bootstrap', 'add', '192.0.2.79');
  expect(await addresses(lab, 'bootstrap.ocp.example.com')).toEqual(['192.0.2.79']);
  await phase('waiting');
  await lab.backend('bootstrap', 'all', 'up');
  await lab.backend('ocp1', 'api', 'up');
  await lab.backend('ocp2', 'mcs', 'up');
  await phase('bootstrapping', (status) => {
    expect(states(status, 'ocp-api')).toEqual({ ocp1: 'up', ocp2: 'down', ocp3: 'down', bootstrap: 'up' });
    expect(states(status, 'ocp-mcs')).toMatchObject({ ocp1: 'down', ocp2: 'up' });
  });
  await until(async () => expect(await answering(lab, 'ocp3', API, 22623)).toEqual(['bootstrap', 'ocp2']));

  const before = await lab.readInventory();
  const { status, stderr } = await lab.run('bootstrap', 'remove');
  expect([status, stderr]).toEqual([1, expect.stringContaining('healthy on both 6443 and 22623')]);
  expect(await lab.readInventory()).toBe(before);
});

test('the control plane comes up, and the bootstrap host leaves', async () => {
  for (const service of ['api', 'mcs']) await lab.backend(['ocp1', 'ocp2', 'ocp3'], service, 'up');
  await phase('bootstrap-removable');
  await lab.backend('bootstrap', 'all', 'stopped');
  await phase('bootstrap-removable', (status) => expect(states(status, 'ocp-mcs').bootstrap).toBe('down'));
  expect((await lab.run('verify')).stdout).toMatch(
    /fail +Bootstrap has left.*\n.*192.0.2.79 is still in the pools/,
  );

  await succeed(lab, 'bootstrap', 'remove');
  await phase('waiting-for-routers');
  expect(await lab.readInventory()).not.toContain('bootstrap');
  expect(await addresses(lab, 'bootstrap.ocp.example.com')).toEqual([]);
  expect(await answering(lab, 'lan-client', API, 6443)).toEqual(['ocp1', 'ocp2', 'ocp3']);
});

test('two routers on three nodes are no fault', async () => {
  await lab.backend(['ocp1', 'ocp2'], 'router', 'up');
  const status = await phase('serving');
  expect(states(status, 'ocp-https')).toEqual({ ocp1: 'up', ocp2: 'up', ocp3: 'down' });
  expect(status.warnings).toEqual([]);
});

test('a worker is added, and drained', async () => {
  await lab.backend('worker1', 'router', 'up');
  await lab.editInventory((text) =>
    text.replace('healthChecks', '      - { name: worker1, address: 192.0.2.81, role: worker }\n$&'),
  );
  expect((await phase('serving')).pendingEdits).toEqual(['clusters.ocp.nodes.worker1: added']);
  await succeed(lab, 'apply');
  await phase('serving', (status) => expect(states(status, 'ocp-http').worker1).toBe('up'));

  await succeed(lab, 'drain', 'worker1');
  const status = await phase('serving');
  expect(states(status, 'ocp-http').worker1).toBe('drained');
  expect(status).toMatchObject({ warnings: [], gateways: [{ drift: [], lastChange: { command: 'drain' } }] });
  expect(await succeed(lab, 'verify')).toContain('0 failed, 0 not checked');
});
