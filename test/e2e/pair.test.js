import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CARP_PASSWORD, startLab, until } from '../lab/harness.js';
import { expectMaster, masters, watchMasters } from './carp.js';
import { API, INGRESS, succeed } from './serving.js';

const TARGETS = [`${API}:6443`, `${INGRESS}:443`];
const NEW_PASSWORD = 'Another1Password';
const PF_CONF = `set skip on lo
block all
pass in proto tcp to port 22
pass from 198.51.100.0/24 to 192.0.2.0/24
`;

let lab;
const load = (client = 'lan-client') => lab.load(client, TARGETS, { stallMs: 3000 });
const states = (options) => Promise.all(lab.gateways.map((gateway) => lab.state(gateway, options)));

beforeAll(async () => {
  lab = await startLab({ pair: true });
  for (const gateway of lab.gateways) {
    await lab.write(gateway, '/etc/pf.conf', PF_CONF);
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

test('an unreachable peer is a refusal that names --limit, and one left behind returns as backup', async () => {
  await lab.editInventory((text) => `${text}dns: { ttl: 60 }\n`);
  expect(await lab.run('apply')).toMatchObject({ status: 1, stderr: expect.stringContaining('--limit gw2') });
  expect(await succeed(lab, 'apply', '--limit', 'gw2')).toContain('gw1 is left behind');

  await lab.powerOn('gw1');
  await until(async () => expect((await lab.state('gw1')).carpDemotion).toBe(0), 30);
  await sleep(1500);
  expect(Object.values(await masters(lab))).toEqual([['gw2'], ['gw2'], ['gw2']]);

  const { gateways } = JSON.parse((await lab.run('status', '--json')).stdout);
  expect(gateways.map(({ drift }) => drift)).toEqual([[], []]);
});

test('the one left behind takes over when the other dies, and gives way once that has rebooted', async () => {
  await lab.powerOff('gw2');
  await until(async () => expect(await lab.sh('gw1', 'ifconfig carp70')).toContain('carp: MASTER'));
  await until(async () => expect(await lab.get('lan-client', API, 6443)).toHaveProperty('node'));

  // It takes the VIPs back only once relayd has its rules.
  const traffic = await load();
  await lab.powerOn('gw2');
  await expectMaster(lab, 'gw2');
  await sleep(1000);
  const { refused, failures } = await traffic.stop();
  expect(refused, JSON.stringify(failures)).toBe(0);
});

test('the one changed last takes the VIPs from a live master, until an apply reaches both', async () => {
  await lab.editInventory((text) => text.replace('ttl: 60', 'ttl: 90'));
  await succeed(lab, 'apply', '--limit', 'gw1');
  await expectMaster(lab, 'gw1');

  await succeed(lab, 'apply');
  await succeed(lab, 'plan', '--check');
  await expectMaster(lab, 'gw1');
  expect(await lab.sh('gw1', 'ifconfig carp70')).toContain('advbase 1 advskew 0');
  expect(await lab.sh('gw2', 'ifconfig carp70')).toContain('advbase 1 advskew 100');
  expect(await lab.read('gw2', '/etc/rc.local')).not.toContain('ifconfig');
});

test('destroy ends a failover, and keeps pfsync and preemption for a carp interface that the owner has added', async () => {
  await succeed(lab, 'failover');
  const carp = 'vhid 9 carpdev igc0 pass theirs\ninet 203.0.113.9 255.255.255.255\n';
  for (const gateway of lab.gateways) {
    await lab.write(gateway, '/etc/hostname.carp9', carp, 0o640);
    await lab.sh(gateway, 'sh /etc/netstart carp9');
  }
  expect(await succeed(lab, 'destroy', '--yes')).toContain('keeping what "Share pf');
  for (const gateway of lab.gateways) {
    const { carpDemotion, sysctls } = await lab.state(gateway);
    expect([carpDemotion, Number(sysctls['net.inet.carp.preempt'])]).toEqual([0, 1]);
    expect(await lab.sh(gateway, 'ifconfig pfsync0; ls /var/run')).toMatch(/syncdev: igc2(?![^]*demoted)/);
    expect(await lab.read(gateway, '/etc/hostname.pfsync0')).toBe('syncdev igc2\nup\n');
    expect(await lab.read(gateway, '/etc/sysctl.conf')).toBe('net.inet.carp.preempt=1\n');
  }
});
