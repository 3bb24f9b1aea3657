import { expect, onTestFinished, test } from 'vitest';
import { succeed } from '../e2e/serving.js';
import { startLab, until } from '../lab/harness.js';

test('the front address moves to the other gateway of a pair', async () => {
  const lab = await startLab({ pair: true });
  onTestFinished(lab.stop);
  await lab.changeInventory((inventory) => {
    const sites = [{ name: 'shop', hostnames: 'shop.example.org', cluster: inventory.clusters[0].name }];
    inventory.front = { vip: '192.0.2.90', sites };
  });
  await succeed(lab, 'apply');
  const input = 'GET / HTTP/1.1\r\nHost: shop.example.org\r\nConnection: close\r\n\r\n';
  // The backend names the gateway that relayed the request.
  const relayedBy = (gateway) =>
    until(async () => {
      const { stdout } = await lab.on('lan-client', 'nc -w 2 192.0.2.90 80', { input });
      expect(stdout).toContain(` ${gateway}\n`);
    }, 60);
  await relayedBy('192.0.2.2');
  await lab.powerOff('gw1');
  await relayedBy('192.0.2.3');
});
