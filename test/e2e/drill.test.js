import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { CHECKOUT, startLab, until } from '../lab/harness.js';
import { quickChecks, report, states, statusWhere, told } from './operating.js';
import { answering, API, members, succeed } from './serving.js';

let lab;
const cut = () => lab.sh('gw1', 'pfctl -a ocpgw/drill -sr');
const allBack = () =>
  statusWhere(lab, ({ pools }) =>
    expect(pools.flatMap(({ members }) => members).filter(({ state }) => state !== 'up')).toEqual([]),
  );

async function startDrill() {
  await allBack();
  const drill = lab.spawn('drill', 'ocp2', '--yes');
  await drill.waitFor('is cut off');
  return drill;
}

beforeAll(async () => {
  lab = await startLab();
  await quickChecks(lab);
  await succeed(lab, 'apply');
});
afterAll(() => lab?.stop());

test('it times the removal and the return, cuts no open connection, and leaves nothing behind', async () => {
  const before = await lab.state('gw1');
  const load = await lab.load('lan-client', [`${API}:6443`], { rate: 0 });
  const { exit, pools } = await report(lab, 'drill', 'ocp2', '--yes');
  const { cut: lost, long } = await load.stop();

  expect(exit).toBe(0);
  expect(pools.map(({ pool }) => pool)).toEqual([
    'ocp-api',
    'ocp-mcs',
    'ocp-mcs_http',
    'ocp-http',
    'ocp-https',
  ]);
  for (const { leftAfter, returnedAfter } of pools) {
    // Two checks a second apart must each time out.
    expect(leftAfter).toBeGreaterThan(1.5);
    expect(returnedAfter).toBeGreaterThan(0);
  }
  expect([lost, long.map(({ node }) => node)]).toEqual([0, expect.arrayContaining(['ocp2'])]);
  expect(await answering(lab, 'lan-client', API, 6443)).toContain('ocp2');
  expect(await lab.state('gw1')).toEqual(before);
});

test('Ctrl-C lifts the cut', async () => {
  const drill = await startDrill();
  await drill.kill('SIGINT');
  expect(await drill.done).toMatchObject({
    status: 130,
    stderr: expect.stringContaining('no longer cut off'),
  });
  expect(await cut()).toBe('');
});

test('the gateway lifts the cut when the controller is killed', async () => {
  const drill = await startDrill();
  await drill.kill('SIGKILL');
  await until(async () => expect(await cut()).toBe(''), 5);
});

test('a cut shows in status and keeps a second drill out; one that lost its timer is a fault; a reboot clears it', async () => {
  const drill = await startDrill();
  await drill.kill('SIGSTOP');
  onTestFinished(() => drill.kill('SIGKILL'));
  await until(async () => expect(await members(lab, 'ocp-api')).not.toContain('192.0.2.72'));
  expect(await answering(lab, 'lan-client', API, 6443)).toEqual(['ocp1', 'ocp3']);
  expect(told((await report(lab, 'status')).warnings)).toEqual([
    'gw1: a drill has cut ocp2 off; it ends by itself',
  ]);
  expect(await lab.run('drill', 'ocp3')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('another drill'),
  });

  await lab.sh('gw1', 'read -r pid _ </var/run/ocpgw.drill; kill -KILL $pid');
  expect(told((await report(lab, 'status')).faults)).toContain(
    'gw1: a drill has left ocp2 cut off, and its timer is gone',
  );
  await lab.reboot('gw1');
  expect(await cut()).toBe('');
});

test('the cut expires by itself while its session lives on', async () => {
  await lab.write('gw1', '/tmp/cut.sh', readFileSync(`${CHECKOUT}/src/features/pf/cut.sh`));
  const timer = lab.spawnOn('gw1', 'sh /tmp/cut.sh $$ 3 ocp2 "block quick to 192.0.2.72"; echo over');
  await until(async () => expect(await cut()).toContain('192.0.2.72'));
  await timer.waitFor('over', 10);
  expect(await cut()).toBe('');
});

test("it refuses a pool's last healthy member, and a node that is in none", async () => {
  await lab.backend(['ocp1', 'ocp3'], 'router', 'stopped');
  await lab.backend('ocp3', 'all', 'stopped');
  await statusWhere(lab, (status) => {
    expect(states(status, 'ocp-https')).toEqual({ ocp1: 'down', ocp2: 'up', ocp3: 'down' });
    expect(states(status, 'ocp-api').ocp3).toBe('down');
  });
  const refusal = (cause) => ({ status: 1, stderr: expect.stringContaining(cause) });
  expect(await lab.run('drill', 'ocp2', '--yes')).toMatchObject(
    refusal('last healthy member of ocp-http, ocp-https'),
  );
  expect(await lab.run('drill', 'ocp3', '--yes')).toMatchObject(refusal('healthy in no pool'));
  expect(await cut()).toBe('');
});
