// What an earlier release stored must open, change, roll back and go away.
import { expect, onTestFinished, test } from 'vitest';
import { startLab } from '../lab/harness.js';
import { report, told } from '../e2e/operating.js';
import { installReleased } from '../e2e/released.js';
import { addresses, API, INGRESS, members, succeed } from '../e2e/serving.js';

test('a gateway of release 0.1.0 is read, drained, rolled back and destroyed', async () => {
  const lab = await startLab();
  onTestFinished(lab.stop);
  const stock = await lab.state('gw1');
  await installReleased(lab);
  const released = await lab.state('gw1');

  const status = await report(lab, 'status');
  expect(status).toMatchObject({ exit: 0, gateways: [{ drift: [] }] });
  expect(told(status.warnings).join()).toContain('was set up by release 0.1.0');
  expect((await lab.run('apply', '--tags', 'relayd')).stderr).toContain('once without --tags');

  expect(await succeed(lab, 'plan', '--summary')).toContain(
    "198.51.100.0/24 loses access to the gateway's DNS",
  );
  const [last] = (await report(lab, 'snapshots')).gateways[0].snapshots;
  expect(await succeed(lab, 'snapshots', '--show', last.id)).toMatch(
    /^Version: +0\.1\.0$.*^\+[^\n]*worker1\.ocp/ms,
  );

  // The owner's drift still shows.
  await lab.sh('gw1', `ifconfig igc1 inet ${INGRESS} -alias`);
  expect((await report(lab, 'status')).gateways[0].drift).toContain(`add ${INGRESS} to igc1`);
  await lab.sh('gw1', `ifconfig igc1 inet alias ${INGRESS} netmask 255.255.255.255`);

  await succeed(lab, 'drain', 'ocp1');
  expect(await members(lab, 'ocp-api')).toEqual(['192.0.2.72', '192.0.2.73']);
  expect(await report(lab, 'status')).toMatchObject({ exit: 0, warnings: [] });
  const [{ snapshots }] = (await report(lab, 'snapshots')).gateways;
  expect(snapshots.map(({ status }) => status)).toEqual(['applied', 'applied', 'applied']);

  await succeed(lab, 'rollback');
  expect(await lab.state('gw1')).toEqual(released);
  await succeed(lab, 'rollback');
  expect(await addresses(lab, 'worker1.ocp.example.com')).toEqual([]);
  expect(await lab.get('lan-client', API, 6443)).toHaveProperty('node');

  await succeed(lab, 'destroy', '--yes');
  expect(await lab.state('gw1')).toEqual(stock);
});
