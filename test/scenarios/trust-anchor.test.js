import { expect, onTestFinished, test } from 'vitest';
import { succeed } from '../e2e/serving.js';
import { startLab } from '../lab/harness.js';

const KEY = '/var/unbound/db/root.key';

test('a trust anchor that could not be written is not left empty, and an empty one is fetched again', async () => {
  const lab = await startLab();
  onTestFinished(lab.stop);
  const lift = await lab.intercept('gw1', 'unbound-anchor', `: >${KEY}; exit 1`);
  await lab.intercept('gw1', 'rcctl', `[ "$*" != "start unbound" ] || [ -s ${KEY} ] || exit 1`);
  expect(await lab.run('apply')).toMatchObject({ status: 3 });
  expect(await lab.sh('gw1', 'ls /var/unbound/db')).not.toContain('root.key');

  await lift();
  await lab.sh('gw1', `: >${KEY}`);
  await succeed(lab, 'apply');
});
