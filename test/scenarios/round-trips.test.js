import { expect, test } from 'vitest';
import { freshLab } from '../e2e/owner.js';
import { expectThreeTrips } from '../e2e/round-trips.js';
import { succeed } from '../e2e/serving.js';
import { askForBoot } from './netboot.js';

test('DHCP, time, network boot and a second subnet add no round trip', async () => {
  const lab = await freshLab();
  await askForBoot(lab);
  await lab.changeInventory((inventory) => {
    inventory.ntp = true;
    inventory.clusters[0].subnets = ['198.51.100.0/24'];
  });
  expect(await succeed(lab, 'apply')).toMatch(/start dhcpd[^]*start ocpgw_httpd/);
  await expectThreeTrips(lab);
});
