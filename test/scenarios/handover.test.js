import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { expectMaster } from '../e2e/carp.js';
import { API, INGRESS, succeed } from '../e2e/serving.js';
import { startLab } from '../lab/harness.js';

test('a connection survives a handover that its state comes too late for', async () => {
  const lab = await startLab({ pair: true });
  onTestFinished(lab.stop);
  await succeed(lab, 'apply');
  await expectMaster(lab, 'gw1');

  // conntrackd plays pfsync. While it is stopped, the news of each state waits in its socket.
  await lab.sh('operator', 'pkill -STOP -x conntrackd');
  const traffic = await lab.load('lan-client', [`${INGRESS}:80`], { rate: 0, long: 5 });
  await lab.sh('gw1', 'ifconfig -g carp carpdemote 50');
  await expectMaster(lab, 'gw2');
  await sleep(500);
  await lab.sh('operator', 'pkill -CONT -x conntrackd');

  const { cut, long } = await traffic.stop();
  expect(cut).toBe(0);
  expect(Math.min(...long.map(({ longestPauseMs }) => longestPauseMs))).toBeGreaterThan(300);
  expect(await lab.get('lan-client', API, 22)).toEqual({ error: 'refused' });
});
