import { expect, onTestFinished, test } from 'vitest';
import { offerService } from '../e2e/one-service.js';
import { succeed } from '../e2e/serving.js';
import { startLab } from '../lab/harness.js';
import { askForBoot } from './netboot.js';

test('sync, and an apply after it, work beside the time, DHCP and network boot', async () => {
  const lab = await startLab();
  onTestFinished(lab.stop);
  await askForBoot(lab);
  await lab.changeInventory((inventory) => void (inventory.ntp = true));
  await offerService(lab);
  await succeed(lab, 'apply', '--yes');

  await succeed(lab, 'sync', '--yes');
  expect(await lab.sh('gw1', 'ifconfig igc1')).toContain('inet 192.0.2.200 ');
  expect(await succeed(lab, 'apply')).toContain('Nothing to do.');
});
