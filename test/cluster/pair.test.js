import { expect, onTestFinished, test } from 'vitest';
import { expectMaster } from '../e2e/carp.js';
import { addresses, API, INGRESS, succeed } from '../e2e/serving.js';
import { until } from '../lab/harness.js';
import { startCluster } from './cluster.js';
import { ingress, service } from './objects.js';

const VIP = '192.0.2.200';

test("a pair shares a Service's address, and a half that was away catches up", async () => {
  const parts = { nodes: {}, services: { range: '192.0.2.200-203' }, dns: { domains: ['example.org'] } };
  const { lab, ...cluster } = await startCluster(parts, { pair: true });
  onTestFinished(lab.stop);
  const serves = () =>
    until(async () => expect(await lab.get('lan-client', VIP, 80)).toHaveProperty('node'), 30);
  // The secrets are on the gateways.
  const sync = (...flags) => succeed(lab, 'sync', ...flags, { env: { OCPGW_CARP_PASSWORD: '' } });

  await cluster.create(service('web'));
  await sync();
  expect(await cluster.addressOf(service('web'))).toBe(VIP);
  await serves();
  expect(await lab.read('gw2', '/etc/ocpgw/relayd.conf')).toContain(`listen on ${VIP} port 80`);
  // The bootstrap host stays, and so do the names of the workers, which have yet to join.
  expect(await lab.read('gw1', '/etc/ocpgw/relayd.conf')).toContain('192.0.2.79');
  expect(await addresses(lab, 'worker1.ocp.example.com')).toEqual(['192.0.2.81']);

  await lab.powerOff('gw1');
  await serves();
  await cluster.create(ingress('shop', 'shop.example.org'));
  await until(() => sync('--limit', 'gw2'), 30);
  expect(await addresses(lab, 'shop.example.org')).toEqual([INGRESS]);

  await lab.powerOn('gw1');
  await until(async () => expect((await lab.state('gw1')).carpDemotion).toBe(0), 30);
  await expectMaster(lab, 'gw2', ['192.0.2.1', API, INGRESS, VIP]);
  await until(() => sync(), 60);
  await expectMaster(lab, 'gw1', ['192.0.2.1', API, INGRESS, VIP]);
  expect(await lab.read('gw1', '/var/unbound/etc/ocpgw.conf')).toContain('shop.example.org');
  expect(await cluster.addressOf(service('web'))).toBe(VIP);
  await succeed(lab, 'plan', '--check');
});
