import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { emptyState } from '../../src/inventory/learnt/state.ts';
import { startLab, until } from '../lab/harness.js';
import { quickChecks, report, states, statusWhere, told } from '../e2e/operating.js';
import { addresses, answering, API, members, NODES, succeed, WORKER1 } from '../e2e/serving.js';

let lab;
let original;

/** The command fails with this status and says this, and the inventory and the pool are as they were. */
async function expectUnchanged(running, status, text) {
  expect(await running).toMatchObject({ status, stderr: expect.stringContaining(text) });
  expect(await lab.readInventory()).toBe(original);
  expect(await lab.read('gw1', '/etc/ocpgw/relayd.conf')).not.toContain('drained');
  await until(async () => expect(await members(lab, 'ocp-api')).toContain('192.0.2.72'), 20);
}

/** Acts when relayd is about to disable a host for the first time from now. */
async function atDisable(name, script) {
  onTestFinished(
    await lab.intercept(
      'gw1',
      'relayctl',
      `if [ "$1" = host ] && [ "$(count ${name})" = 1 ]; then ${script}; fi`,
    ),
  );
}

beforeAll(async () => {
  lab = await startLab();
  await quickChecks(lab);
  await succeed(lab, 'apply');
  original = await lab.readInventory();
});
afterAll(() => lab?.stop());

test('a drain refuses no connection and cuts none, keeps the names and the comments, and lasts', async () => {
  const load = await lab.load('lan-client', [`${API}:6443`], { rate: 0 });
  const short = await lab.load('routed-client', [`${API}:6443`], { long: 0, rate: 20, stallMs: 3000 });
  expect(await succeed(lab, 'drain', 'OCP2.ocp.example.com.')).toMatch(
    /ocp2 is drained.* still has \d+ open/,
  );
  expect((await short.stop()).failures).toEqual([]);
  expect(await load.stop()).toMatchObject({
    cut: 0,
    long: expect.arrayContaining([expect.objectContaining({ node: 'ocp2' })]),
  });
  expect(await answering(lab, 'lan-client', API, 6443)).toEqual(['ocp1', 'ocp3']);
  expect(await addresses(lab, 'ocp2.ocp.example.com')).toEqual(['192.0.2.72']);
  expect(await lab.readInventory()).toBe(original.replace('72, role: control-plane', '$&, drained: true'));

  expect(await succeed(lab, 'drain', 'ocp2')).toContain('Nothing to do');
  await succeed(lab, 'plan', '--check');
  await lab.reboot('gw1');
  await until(async () => expect(await members(lab, 'ocp-api')).toEqual(['192.0.2.71', '192.0.2.73']), 20);

  await succeed(lab, 'undrain', '192.0.2.72');
  expect(await lab.readInventory()).toBe(original);
  expect(await answering(lab, 'lan-client', API, 6443)).toEqual(NODES);
});

test('other edits are named, and not slipped in', async () => {
  const edited = original.replace('ingressVip: 192.0.2.75', 'ingressVip: 192.0.2.76');
  await lab.writeInventory(edited);
  const { status, stderr } = await lab.run('drain', 'ocp2');
  expect([status, stderr]).toEqual([
    1,
    expect.stringContaining('clusters.ocp.ingressVip: 192.0.2.75 -> 192.0.2.76'),
  ]);
  expect(await lab.readInventory()).toBe(edited);
  await lab.writeInventory(original);

  await lab.sh('operator', 'mkdir -p templates/pf; echo "# mine" >templates/pf/pf.conf.hbs');
  await expectUnchanged(lab.run('drain', 'ocp2'), 1, '/etc/ocpgw/pf.conf');
  await lab.sh('operator', 'rm -r templates');
});

test('a change that is declined leaves the inventory alone', async () => {
  const tmux = (words) => lab.sh('operator', `tmux ${words}`);
  const shows = (text) =>
    until(async () => expect(await tmux('capture-pane -p -S -200')).toContain(text), 20);
  await tmux(`new-session -d 'ocpgw-provision drain ocp2; echo "exit $?"; read line'`);
  await shows('record them in inventory.yaml?');
  await tmux('send-keys n');
  await shows('exit 1');
  expect(await lab.readInventory()).toBe(original);
});

test('a change that is rolled back puts the inventory back', async () => {
  await atDisable('fails', 'exit 1');
  await expectUnchanged(lab.run('drain', 'ocp2'), 3, 'the edit has been taken back');
});

test('so does one that is interrupted', async () => {
  await atDisable('lingers', 'sleep 2');
  const drain = lab.spawn('drain', 'ocp2');
  await drain.waitFor('Write the pools');
  expect(await lab.readInventory()).toContain('drained');
  await drain.kill('SIGINT');
  await expectUnchanged(drain.done, 130, 'the edit has been taken back');
});

test('when the outcome is not known the edit stays, and the same command finishes the job', async () => {
  await atDisable('resets', 'lab link gw1 reset');
  const { status, stderr } = await lab.run('drain', 'ocp2', '--revert-after', '5');
  expect([status, stderr]).toEqual([4, expect.stringContaining('the edit stays')]);
  expect(await lab.readInventory()).toContain('drained: true');
  await lab.link('gw1', 'restore');
  await succeed(lab, 'drain', 'ocp2');
  expect(states(await report(lab, 'status'), 'ocp-api').ocp2).toBe('drained');
});

test("a pool's last healthy member needs --force", async () => {
  await lab.backend('ocp3', 'router', 'stopped');
  await statusWhere(lab, (status) => expect(states(status, 'ocp-https').ocp3).toBe('down'));
  const { status, stderr } = await lab.run('drain', 'ocp1');
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/last healthy member of ocp-http, ocp-https\n.*--force/),
  ]);
  await succeed(lab, 'drain', 'ocp1', '--force');
  expect(await answering(lab, 'lan-client', API, 6443)).toEqual(['ocp3']);
});

test('what sync has learnt shows in status and verify, and outlives an undrain', async () => {
  await lab.changeInventory(({ clusters }) => (clusters[0].sync = { nodes: {} }));
  const { nodes } = parse(await lab.readInventory()).clusters[0];
  const learnt = [...nodes, WORKER1].map(({ name, address, role }) => ({
    source: `Node ${name}`,
    name,
    address,
    role,
    excluded: false,
  }));
  const sync = { ...emptyState, paused: true, clusters: { ocp: { nodes: learnt } } };
  await lab.edit('gw1', '/var/db/ocpgw/manifest.json', (text) =>
    JSON.stringify({ ...JSON.parse(text), sync }),
  );
  await succeed(lab, 'apply');
  await succeed(lab, 'undrain', 'ocp1');

  const status = await report(lab, 'status');
  expect(states(status, 'ocp-http')).toEqual({ ocp1: 'up', ocp2: 'drained', ocp3: 'down', worker1: 'up' });
  expect([status.exit, ...told(status.warnings)]).toEqual([0, expect.stringContaining('sync is paused')]);
  await succeed(lab, 'verify');
  expect((await lab.run('drain', 'worker1')).stderr).toContain('list it in the inventory too');
});
