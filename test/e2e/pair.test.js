import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CARP_PASSWORD, startLab } from '../lab/harness.js';
import { expectMaster, watchMasters } from './carp.js';
import { API, INGRESS, succeed } from './serving.js';

const TARGETS = [`${API}:6443`, `${INGRESS}:443`];
const NEW_PASSWORD = 'Another1Password';

let lab;
const load = (client = 'lan-client') => lab.load(client, TARGETS, { stallMs: 3000 });
const states = (options) => Promise.all(lab.gateways.map((gateway) => lab.state(gateway, options)));

beforeAll(async () => {
  lab = await startLab({ pair: true });
  for (const gateway of lab.gateways) {
    await lab.write(gateway, '/etc/pf.conf', 'set skip on lo\nblock all\npass in proto tcp to port 22\n');
    await lab.sh(gateway, 'pfctl -f /etc/pf.conf');
  }
});
afterAll(() => lab?.stop());

test('apply gives each VIP one master, and never shows the password', async () => {
  const shown = [
    await succeed(lab, 'plan'),
    await succeed(lab, 'apply', '--verbose', '--json'),
    await succeed(lab, 'render'),
  ];
  await expectMaster(lab, 'gw1');
  expect(await lab.get('routed-client', API, 6443)).toMatchObject({ client: '198.51.100.50' });
  expect((await lab.dig('lan-client', 'api.ocp.example.com')).answers).toEqual([API]);

  shown.push(await lab.sh('gw1', 'cat /var/log/* /var/db/ocpgw/log /var/db/ocpgw/manifest.json'));
  for (const text of shown) expect(text).not.toContain(CARP_PASSWORD);
  expect(await lab.read('gw2', '/etc/hostname.carp70')).toContain(
    `pass ${CARP_PASSWORD} advbase 1 advskew 100`,
  );
});

test('a second apply changes nothing', async () => {
  const before = await states({ mtimes: true });
  expect(await succeed(lab, 'apply')).toContain('Nothing to do');
  expect(await states({ mtimes: true })).toEqual(before);
});

test('a rolling change, with a new password, and its rollback refuse nothing and never have two masters', async () => {
  const inventory = await lab.readInventory();
  const before = await states();
  const [traffic, watch] = [await load(), watchMasters(lab)];
  await lab.changeInventory(({ clusters }) => delete clusters[0].bootstrap);
  const output = await succeed(lab, 'apply', { env: { OCPGW_CARP_PASSWORD: NEW_PASSWORD } });
  expect(output.search(/gw2 +relayd: Restart/)).toBeLessThan(output.search(/gw1 +relayd: Restart/));
  expect(await lab.read('gw2', '/etc/hostname.carp75')).toContain(NEW_PASSWORD);
  await succeed(lab, 'rollback');
  expect(await traffic.stop()).toMatchObject({ failures: [], cut: 0 });
  expect(await watch.stop()).toEqual([]);
  expect(await states()).toEqual(before);
  await lab.writeInventory(inventory);
});

test('a new password for one gateway alone is refused', async () => {
  const result = await lab.run('apply', '--limit', 'gw2', { env: { OCPGW_CARP_PASSWORD: NEW_PASSWORD } });
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('two masters') });
});

test('failover moves the VIPs and back without loss, and repeating it does no harm', async () => {
  await lab.sh('gw2', 'rcctl stop unbound');
  expect(await lab.run('failover')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('unbound is not running'),
  });
  await lab.sh('gw2', 'rcctl start unbound');

  const traffic = await load();
  expect(await succeed(lab, 'failover')).toContain('gw2 now holds');
  expect(await succeed(lab, 'failover')).toContain('gw2 already holds');
  await expectMaster(lab, 'gw2');
  expect(await succeed(lab, 'failover', '--restore')).toContain('gw1 now holds');
  expect(await succeed(lab, 'failover', '--restore')).toContain('gw1 already holds');
  await expectMaster(lab, 'gw1');
  expect(await traffic.stop()).toMatchObject({ refused: 0, cut: 0 });
  expect((await states()).map(({ carpDemotion }) => carpDemotion)).toEqual([0, 0]);
});

test('when the master is killed, the VIPs and DNS are back within 5 s and long connections survive', async () => {
  const loads = await Promise.all(['lan-client', 'routed-client'].map((client) => lab.load(client, TARGETS)));
  await sleep(1500);
  await lab.powerOff('gw1');
  await sleep(4000);
  expect((await lab.dig('lan-client', 'api.ocp.example.com')).answers).toEqual([API]);
  await sleep(1500);
  for (const { cut, longestGapMs } of await Promise.all(loads.map((each) => each.stop()))) {
    expect(cut).toBe(0);
    expect(longestGapMs).toBeLessThan(5000);
  }
});

test('an unreachable peer is a refusal that names --limit, and one left behind shows as drift', async () => {
  await lab.editInventory((text) => `${text}dns: { ttl: 60 }\n`);
  expect(await lab.run('apply')).toMatchObject({ status: 1, stderr: expect.stringContaining('--limit gw2') });
  await succeed(lab, 'apply', '--limit', 'gw2');

  // The preferred master takes the VIPs back only once relayd has its rules.
  const traffic = await load();
  await lab.powerOn('gw1');
  await expectMaster(lab, 'gw1');
  await sleep(1000);
  expect(await traffic.stop()).toMatchObject({ refused: 0 });

  const { status, stdout } = await lab.run('plan', '--check');
  expect(stdout).toMatch(/gw2: no changes[^]*gw1: \d+ changes/);
  expect(status).toBe(2);
  await succeed(lab, 'apply');
  await succeed(lab, 'plan', '--check');
});
