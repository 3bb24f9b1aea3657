import { expect, onTestFinished, test } from 'vitest';
import { addresses, succeed } from '../e2e/serving.js';
import { until } from '../lab/harness.js';
import { startCluster } from './cluster.js';
import { ingress, route } from './objects.js';

const FRONT = '192.0.2.90';

test('a Route is served on the front address for as long as it has the label', async () => {
  const cluster = await startCluster({ nodes: {} });
  const { lab } = cluster;
  onTestFinished(lab.stop);
  await lab.changeInventory((inventory) => {
    inventory.clusters[0].sync.front = {};
    inventory.front = { vip: FRONT, sites: [{ name: 'teams', cluster: 'ocp', syncDomains: 'example.org' }] };
  });
  await succeed(lab, 'apply');
  const get = async (host) => {
    const input = `GET / HTTP/1.1\r\nHost: ${host}\r\nConnection: close\r\n\r\n`;
    return (await lab.on('lan-client', `nc -w 5 ${FRONT} 80`, { input })).stdout;
  };
  const label = (object, value) => cluster.patch(object, { metadata: { labels: { 'ocpgw/front': value } } });

  const [shop, stray] = [route('shop', 'shop.example.org'), ingress('stray', 'stray.example.net')];
  await cluster.create(shop, stray, route('private', 'private.example.org'));
  for (const object of [shop, stray]) await label(object, 'true');
  expect(await succeed(lab, 'sync')).toContain('stray.example.net is outside the domains');
  await until(async () => expect(await get('shop.example.org')).toMatch(/ocp\d 192.0.2.1/), 30);
  expect(await addresses(lab, 'shop.example.org')).toEqual([FRONT]);
  expect(await get('private.example.org')).toMatch(/^HTTP\/1.0 403 /);
  expect(await succeed(lab, 'sync')).toContain('Nothing to do.');
  expect(await lab.run('plan', '--check')).toMatchObject({ status: 0 });

  await label(shop, null);
  await succeed(lab, 'sync');
  expect(await get('shop.example.org')).toMatch(/^HTTP\/1.0 403 /);
});
