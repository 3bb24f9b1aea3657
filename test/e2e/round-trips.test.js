import { expect, onTestFinished, test } from 'vitest';
import { fleet, joinFleet } from '../bench/fleet.js';
import { startLab } from '../lab/harness.js';
import { offerService } from './one-service.js';
import { expectThreeTrips } from './round-trips.js';

async function freshLab(options) {
  const lab = await startLab(options);
  onTestFinished(lab.stop);
  return lab;
}

test('a small inventory', async () => {
  const lab = await freshLab();
  expect(await lab.run('apply')).toMatchObject({ status: 0 });
  await expectThreeTrips(lab);
});

test('a large inventory', async () => {
  const lab = await freshLab();
  const inventory = fleet(4, 50);
  await lab.writeInventory(JSON.stringify(inventory));
  await lab.sh('gw1', joinFleet(inventory));
  expect(await lab.run('apply')).toMatchObject({ status: 0 });
  await expectThreeTrips(lab);
});

test('a pair', async () => {
  const lab = await freshLab({ pair: true });
  expect(await lab.run('apply')).toMatchObject({ status: 0 });
  await expectThreeTrips(lab, ['192.0.2.2', '192.0.2.3']);
});

test('after sync has learnt an address', async () => {
  const lab = await freshLab();
  await offerService(lab);
  expect(await lab.run('apply')).toMatchObject({ status: 0 });
  expect(await lab.run('sync')).toMatchObject({ status: 0 });
  expect(await lab.sh('gw1', 'ifconfig igc1')).toContain('inet 192.0.2.200 ');
  await expectThreeTrips(lab);
});
