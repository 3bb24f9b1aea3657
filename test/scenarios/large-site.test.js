// Verification where most members are silent, as on a large site before its installation.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { succeed } from '../e2e/serving.js';
import { startLab } from '../lab/harness.js';

let lab;
beforeAll(async () => {
  lab = await startLab();
});
afterAll(() => lab?.stop());

test('a change that empties a pool is rolled back, although 150 silent members come first', async () => {
  const silent = Array.from({ length: 150 }, (_, n) => ({
    name: `a${n}`,
    address: `192.0.2.${100 + n}`,
    role: 'worker',
  }));
  await lab.changeInventory(({ clusters }) => clusters[0].nodes.unshift(...silent));
  await succeed(lab, 'apply');
  const before = await lab.state('gw1');

  await lab.sh('operator', 'mkdir -p templates/relayd');
  await lab.write('operator', 'templates/relayd/check.hbs', 'check http "/" code 204');
  const { status, stderr } = await lab.run('apply');
  expect(stderr).toMatch(/relayd has no member for ocp-http, although 192\.0\.2\.71 passes its check/);
  expect(status).toBe(3);
  expect(await lab.state('gw1')).toEqual(before);
});
