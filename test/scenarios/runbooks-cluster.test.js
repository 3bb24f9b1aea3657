// The runbooks for one gateway, as docs/runbooks.md has them.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { quickChecks, report, states, statusWhere, told } from '../e2e/operating.js';
import { addresses, answering, API, INGRESS, members, NODES, succeed } from '../e2e/serving.js';
import { startLab, until } from '../lab/harness.js';
import { LAB } from '../lab/layout.js';
import { runbook } from './runbook.js';

/** Like the real one, it waits until it reaches the API, and at the end the console, by their names. */
const INSTALLER = `#!/bin/sh
reach() { curl -fsSk --retry 20 --retry-delay 1 --retry-all-errors "$1"; }
reach https://api.ocp.example.com:6443/readyz || exit 1
case $* in *install-complete) reach https://console-openshift-console.apps.ocp.example.com/ ;; esac
`;

let lab;
const phase = (wanted, more = () => {}) =>
  statusWhere(lab, (status) => {
    expect(status).toMatchObject({ exit: 0, faults: [], clusters: [{ phase: wanted }] });
    more(status);
  });
const serve = async (nodes, state = 'up') => {
  for (const service of ['api', 'mcs']) await lab.backend(nodes, service, state);
};
const answers = (client, port, nodes) =>
  until(async () => expect(await answering(lab, client, API, port)).toEqual(nodes), 30);

beforeAll(async () => {
  lab = await startLab();
  await lab.backend('all', 'all', 'stopped');
  await quickChecks(lab);
  await lab.write('operator', `${LAB}/bin/openshift-install`, INSTALLER, 0o755);
  await lab.sh('operator', `echo 'noproxy = "*"' >~/.curlrc`);
});
afterAll(() => lab?.stop());

test('Install a cluster', async () => {
  const status = await report(lab, 'status');
  expect([status.exit, ...told(status.faults)]).toEqual([2, 'gw1: nothing has been applied yet']);
  const { status: exit, stdout } = await lab.run('verify', '--gateway-only');
  expect([exit, stdout]).toEqual([2, expect.stringContaining(`no frontend on ${API}:6443`)]);

  expect(await runbook(lab, 'Install a cluster').next()).toMatch(
    /not checked +The API is served .* no backend yet/,
  );
  expect(await succeed(lab, 'status')).toMatch(
    /waiting for the cluster[^]*ocp1 .* down[^]*ocp3: cannot connect \(6443/,
  );
});

test('Prove the path with a mock node', async () => {
  const page = runbook(lab, 'Prove the path with a mock node');
  const mock = page.start();
  await mock.waitFor('192.0.2.1 checks 6443: GET /readyz 200');
  await until(async () => {
    expect(await lab.get('routed-client', INGRESS, 443)).toEqual({ node: 'mock1', client: '198.51.100.50' });
    for (const port of [22623, 22624])
      expect(await lab.get('ocp2', API, port)).toEqual({ node: 'mock1', client: API });
  }, 30);
  expect(await page.next()).toMatch(/0 failed, 0 not checked[^]*mock1 192.0.2.70\nmock1 192.0.2.75\n/);

  await mock.kill('SIGUSR2');
  await mock.waitFor('GET /readyz 500');
  await mock.kill('SIGINT');
  expect((await mock.done).status).toBe(0);
  await page.next();
  expect((await phase('waiting')).warnings).toEqual([]);
});

test('mock-node says what to do when it may not bind ports 80 and 443', async () => {
  const withoutRight = 'setpriv --bounding-set -net_bind_service ocpgw-provision mock-node';
  const { status, stderr } = await lab.on(
    'ocp1',
    `echo 1024 >/proc/sys/net/ipv4/ip_unprivileged_port_start; ${withoutRight}`,
  );
  expect([status, stderr]).toEqual([1, expect.stringMatching(/port 80, 443 .* only root[^]*sudo or doas/)]);
});

test('User-provisioned', async () => {
  const page = runbook(lab, 'User-provisioned');
  await page.next();
  expect(await addresses(lab, 'bootstrap.ocp.example.com')).toEqual(['192.0.2.79']);
  await serve('bootstrap');
  await lab.backend('ocp1', 'api', 'up');
  await lab.backend('ocp2', 'mcs', 'up');
  await answers('ocp3', 22623, ['bootstrap', 'ocp2']);
  await phase('bootstrapping', (status) => expect(states(status, 'ocp-api').ocp1).toBe('up'));

  const before = await lab.readInventory();
  const { status, stderr } = await lab.run('bootstrap', 'remove');
  expect([status, stderr]).toEqual([1, expect.stringContaining('healthy on both 6443 and 22623')]);
  expect(await lab.readInventory()).toBe(before);

  await serve(NODES);
  await serve('bootstrap', 'stopped');
  await phase('bootstrap-removable', (status) => expect(states(status, 'ocp-mcs').bootstrap).toBe('down'));
  expect((await lab.run('verify')).stdout).toMatch(
    /fail +Bootstrap has left.*\n.*192.0.2.79 is still in the pools/,
  );
  await page.next();
  await phase('waiting-for-routers');
  expect(await addresses(lab, 'bootstrap.ocp.example.com')).toEqual([]);

  await lab.backend(['ocp1', 'ocp2'], 'router', 'up');
  await phase('serving', (status) =>
    expect(states(status, 'ocp-https')).toEqual({ ocp1: 'up', ocp2: 'up', ocp3: 'down' }),
  );
  expect(await page.next()).toContain('0 failed, 0 not checked');
});

test('Agent-based', async () => {
  await lab.backend('all', 'all', 'stopped');
  await lab.sh('gw1', 'rcctl restart relayd; rm /var/db/ocpgw/served');
  const page = runbook(lab, 'Agent-based');

  // The rendezvous host reaches itself through the VIP, as the others do.
  await serve('ocp1');
  for (const client of ['ocp1', 'ocp2']) await answers(client, 22623, ['ocp1']);
  await phase('waiting-for-routers');

  await serve(['ocp2', 'ocp3']);
  await page.next();
  await serve('ocp1', 'stopped');
  await answers('ocp1', 22623, ['ocp2', 'ocp3']);
  await phase('waiting-for-routers');

  await lab.backend(NODES, 'all', 'up');
  await answers('lan-client', 6443, NODES);
  await phase('serving');
  expect(await page.next()).toContain('0 failed, 0 not checked');
});

test('Replace a control-plane node', async () => {
  const page = runbook(lab, 'Replace a control-plane node');
  const traffic = await lab.load('routed-client', [`${API}:6443`], { long: 0, rate: 10, stallMs: 10_000 });
  await page.next();
  await lab.backend('ocp2', 'all', 'stopped');
  await page.next();
  await page.next();

  // The lab's worker1 is the new machine.
  expect(await addresses(lab, 'ocp2.ocp.example.com')).toEqual(['192.0.2.81']);
  await serve('worker1');
  await answers('worker1', 22623, ['ocp1', 'ocp3']);
  expect(await page.next()).toContain('0 failed');
  expect(await answering(lab, 'lan-client', API, 6443)).toContain('worker1');
  expect((await traffic.stop()).failures).toEqual([]);
});

test('Recover from the console', async () => {
  const page = runbook(lab, 'Recover from the console');
  const pool = () => members(lab, 'ocp-api');
  const all = await pool();
  await succeed(lab, 'drain', 'ocp3');
  const drained = await lab.readInventory();

  const lockout =
    '[ "$2" = enable ] && [ "$(count lockout)" = 1 ] && { "$REAL" "$@"; lab link gw1 silent; exit; }';
  onTestFinished(await lab.intercept('gw1', 'relayctl', lockout));
  const run = lab.spawn('undrain', 'ocp3', '--revert-after', '600');
  await until(async () => expect(await pool()).toEqual(all), 60);
  await page.next();
  expect(await pool()).not.toContain('192.0.2.73');
  await run.kill('SIGKILL');
  await lab.writeInventory(drained);

  // The newest snapshot is now that of the run that failed.
  expect(await page.next()).toContain('"command":"drain"');
  expect(await pool()).toEqual(all);
  await lab.link('gw1', 'restore');
  expect(await page.next()).toContain('disable 192.0.2.73');
});
