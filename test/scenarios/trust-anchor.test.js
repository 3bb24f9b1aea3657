import { expect, onTestFinished, test } from 'vitest';
import { succeed } from '../e2e/serving.js';
import { startLab, until } from '../lab/harness.js';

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

test('a trust anchor that a running unbound emptied on a full disk is drift, and is mended before a boot meets it', async () => {
  const lab = await startLab();
  onTestFinished(lab.stop);
  await succeed(lab, 'apply');
  await lab.fillDisk('gw1');
  // It rewrites the file when it next asks for the root's keys.
  await lab.sh('gw1', 'rcctl reload unbound');
  await until(() => lab.sh('gw1', `dig @127.0.0.1 . SOA; test ! -s ${KEY}`));
  await lab.freeDisk('gw1');

  expect((await lab.run('plan')).stdout).toContain("fetch unbound's trust anchor");
  expect((await lab.run('status')).stdout).toContain("fetch unbound's trust anchor");
  await succeed(lab, 'apply');
  await lab.reboot('gw1');
  await lab.sh('gw1', 'rcctl check unbound');
});

test('an empty trust anchor that unbound.conf does not name is left alone', async () => {
  const lab = await startLab();
  onTestFinished(lab.stop);
  await lab.sh('gw1', `sed -i /auto-trust-anchor-file/d /var/unbound/etc/unbound.conf; : >${KEY}`);
  await succeed(lab, 'apply');
  expect(await succeed(lab, 'apply')).toContain('Nothing to do.');
  await lab.sh('gw1', `test -e ${KEY} && test ! -s ${KEY}`);
});
