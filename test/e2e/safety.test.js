import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { RELEASE } from '../../src/lib/release.ts';
import { installTraps, setTrap } from '../faults/trap.js';
import { startLab, until } from '../lab/harness.js';
import { expectRollbackByGateway, expectRollbackOverOldConnection } from '../ssh/lockout.js';
import { succeed, WORKER1, WORKER2 } from './serving.js';

let lab;
let applied;
const expectUnchanged = () => until(async () => expect(await lab.state('gw1')).toEqual(applied), 20);

beforeAll(async () => {
  lab = await startLab();
  await succeed(lab, 'apply');
  applied = await lab.state('gw1');
  await installTraps(lab);
});
afterAll(() => lab?.stop());

describe('a playbook that blocks SSH', () => {
  test('is rolled back over the old connection', async () => {
    await expectRollbackOverOldConnection(lab);
    await expectUnchanged();
  });

  test('is rolled back by the gateway alone, within the timer and 10 s', async () => {
    await expectRollbackByGateway(lab);
    await expectUnchanged();
  });
});

describe('a change that is under way', () => {
  beforeAll(() => lab.changeInventory(({ clusters }) => clusters[0].nodes.push(WORKER1)));

  test('turns a second apply away, saying who holds the lock; Ctrl-C then restores and exits 130', async () => {
    const { changes } = JSON.parse((await lab.run('plan', '--json')).stdout).gateways[0];
    const hold = changes.findIndex(({ summary }) => summary === 'prepare to restart relayd');
    const trap = await setTrap(lab, 'gw1', `step ${hold + 1}`);
    const first = lab.spawn('apply');
    await trap.sprung();
    const second = await lab.run('apply');
    expect(second.stderr).toMatch(/another run holds the lock: apply by \S+@\S+, since 20\d\d-/);
    expect(second.status).toBe(1);
    expect(await lab.sh('gw1', 'pfctl -a ocpgw/hold -sr')).toContain('rdr-to');

    await first.kill('SIGINT');
    const { status, stderr } = await first.done;
    expect(stderr).toContain('rolled back');
    expect(status).toBe(130);
    await expectUnchanged();
  });

  test('is refused if a file changed after the plan was made', async () => {
    const trap = await setTrap(lab, 'gw1', 'lock');
    const run = lab.spawn('apply');
    await trap.sprung();
    await lab.sh('gw1', 'echo "# late" >>/etc/ocpgw/relayd.conf');
    await trap.release();
    const { status, stderr } = await run.done;
    expect(stderr).toContain('gw1:/etc/ocpgw/relayd.conf: changed since the plan was made');
    expect(status).toBe(1);
    await lab.edit('gw1', '/etc/ocpgw/relayd.conf', (text) => text.replace('# late\n', ''));
    await expectUnchanged();
  });

  test('is refused if it would load pf rules that were written after the plan was made', async () => {
    await lab.sh(
      'gw1',
      `cp -p /etc/pf.conf /tmp/pf.conf; : >/tmp/more; echo 'include "/tmp/more"' >>/etc/pf.conf`,
    );
    const trap = await setTrap(lab, 'gw1', 'lock');
    const run = lab.spawn('destroy', '--yes');
    await trap.sprung();
    await lab.sh('gw1', 'echo "block all" >/tmp/more');
    await trap.release();
    const stderr = expect.stringContaining('gw1:/etc/pf.conf: changed since the plan was made');
    expect(await run.done).toMatchObject({ status: 1, stderr });
    await lab.sh('gw1', 'cp -p /tmp/pf.conf /etc/pf.conf');
  });

  test('is refused on a full disk', async () => {
    await lab.fillDisk('gw1');
    const { status, stderr } = await lab.run('apply');
    await lab.freeDisk('gw1');
    expect(stderr).toContain('too little disk space');
    expect(status).toBe(1);
    await expectUnchanged();
  });

  test('outlasts its timer for as long as new connections get in', async () => {
    const trap = await setTrap(lab, 'gw1', 'step 1');
    const run = lab.spawn('apply', '--revert-after', '6');
    await trap.sprung();
    await lab.sh('operator', 'sleep 9');
    await trap.release();
    expect(await run.done).toMatchObject({ status: 0 });
  });
});

describe('a snapshot', () => {
  const newest = async () =>
    JSON.parse((await lab.run('snapshots', '--json')).stdout).gateways[0].snapshots[0];

  test('says who made it, and is refused when damaged', async () => {
    const snapshot = await newest();
    expect(snapshot).toMatchObject({
      version: 1,
      release: RELEASE,
      command: 'apply',
      status: 'applied',
      who: expect.stringContaining('@'),
    });
    const directory = `/var/db/ocpgw/snapshots/${snapshot.id}`;
    const copy = `${directory}/files/etc+ocpgw+relayd.conf`;
    await lab.sh('gw1', `cp ${copy} /tmp/good; echo >>${copy}`);
    expect(await lab.run('rollback')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('is damaged'),
    });
    expect(await lab.on('gw1', `sh ${directory}/restore.sh`)).toMatchObject({ status: 1 });
    expect((await newest()).status).toBe('damaged');
    await lab.sh('gw1', `cp /tmp/good ${copy}`);
  });

  test('restores from the console', async () => {
    await lab.sh('gw1', `cd /var/db/ocpgw/snapshots/${(await newest()).id}; sh restore.sh`);
    await expectUnchanged();
    expect((await newest()).status).toBe('undone');
  });
});

test('of two applies started together, one wins', async () => {
  const results = await Promise.all([lab.run('apply'), lab.run('apply')]);
  const [winner, loser] = results.toSorted((a, b) => a.status - b.status);
  expect(winner.status).toBe(0);
  expect(loser).toMatchObject({ status: 1, stderr: expect.stringMatching(/(holds|held) the lock/) });
});

test('the disks are synced between starting a daemon, which logs, and writing a file', async () => {
  const commands = ['sync', 'install', 'rcctl'];
  const note = (name) => `echo ${name} "$1" >>$SCRATCH/order`;
  for (const name of commands) onTestFinished(await lab.intercept('gw1', name, note(name)));
  await lab.changeInventory(({ clusters }) => clusters[0].nodes.push(WORKER2));
  await succeed(lab, 'apply');
  const calls = await lab.read('gw1', '/lab-node/scratch/order');
  const order = calls.match(/^(sync|install|rcctl restart)/gm).join();
  expect(order).toMatch(/^sync,.*rcctl restart,.*install/);
  expect(order).not.toMatch(/(?<!sync,)install/);
});

test('a destroy that fails after it has disabled both daemons starts both again', async () => {
  const before = await lab.state('gw1');
  onTestFinished(await lab.intercept('gw1', 'ifconfig', 'case "$*" in *-alias) exit 1 ;; esac'));
  const { status, stderr } = await lab.run('destroy', '--yes');
  expect(stderr).toMatch(
    /changed gw1 +unbound: undo "Run unbound"[^]*changed gw1 +relayd: undo "Run relayd"/,
  );
  expect(status, stderr).toBe(3);
  await until(async () => expect(await lab.state('gw1')).toEqual(before));
});
