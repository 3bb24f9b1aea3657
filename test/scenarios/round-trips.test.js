import { expect, onTestFinished, test } from 'vitest';
import { expectThreeTrips } from '../e2e/round-trips.js';
import { succeed } from '../e2e/serving.js';
import { startLab } from '../lab/harness.js';
import { askForBoot } from './netboot.js';

test('DHCP, time, network boot and a second subnet add no round trip', async () => {
  const lab = await startLab();
  onTestFinished(lab.stop);
  await askForBoot(lab);
  await lab.changeInventory((inventory) => {
    inventory.ntp = true;
    inventory.clusters[0].subnets = ['198.51.100.0/24'];
  });
  expect(await succeed(lab, 'apply')).toMatch(/start dhcpd[^]*start ocpgw_httpd/);
  await expectThreeTrips(lab);
});
