// A slip of the operator's must not take a cluster down, lose anything, or print a secret.
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startLab } from '../lab/harness.js';
import { quickChecks, report, statusWhere, told } from '../e2e/operating.js';
import { API, members, succeed, WORKER1 } from '../e2e/serving.js';

let lab;
let inventory;
let firstRun;

beforeAll(async () => {
  lab = await startLab();
  await lab.edit('gw1', '/etc/hostname.igc1', (text) => `${text}# wpakey hunter2\n`);
  await lab.write('gw1', '/etc/rc.local', 'TOKEN=hunter2');
  await quickChecks(lab);
  inventory = await lab.readInventory();
  firstRun = await succeed(lab, 'apply', '--yes', '--verbose');
});
afterEach(() => lab.writeInventory(inventory));
afterAll(() => lab?.stop());

test("an unattended run logs its plan, without the owner's lines", () => {
  expect(firstRun).toContain(`+inet alias ${API}`);
  expect(firstRun).not.toContain('hunter2');
});

test.each([
  [
    'mistyped addresses',
    (text) => text.replace(/address: 192.0.2.7(\d)/g, 'address: 192.0.2.17$1'),
    /ocp-api is serving on 192.0.2.70:6443, and this change would leave it without a live member[^]*192.0.2.171/,
  ],
  [
    'a changed VIP',
    (text) => text.replace(API, '192.0.2.69'),
    /192.0.2.70:6443, and this change would take it away/,
  ],
])('%s are refused, even under --yes', async (_, edit, message) => {
  const before = await lab.state('gw1');
  await lab.editInventory(edit);
  expect(await lab.run('apply', '--yes')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(message),
  });
  expect(await succeed(lab, 'plan', '--force')).toContain('warning: gw1: ocp-api is serving');
  expect(await lab.state('gw1')).toEqual(before);
});

test('members that are all new are accepted if one of them answers', async () => {
  await lab.changeInventory(({ clusters }) => {
    clusters[0].nodes = [{ name: 'ocp9', address: '192.0.2.79', role: 'control-plane' }, WORKER1];
  });
  expect(await succeed(lab, 'plan')).not.toContain('is serving');
});

test('destroy needs --yes without a terminal, and --dry-run changes nothing', async () => {
  const look = async () => [
    await lab.state('gw1', { mtimes: true }),
    await lab.sh('gw1', 'ls -lR /var/db/ocpgw'),
  ];
  const before = await look();
  expect(await lab.run('destroy')).toMatchObject({ status: 1, stderr: expect.stringContaining('add --yes') });
  for (const command of ['destroy', 'rollback']) {
    const shown = await succeed(lab, command, '--dry-run');
    expect(shown).toContain('stop relayd');
    expect(shown).not.toContain('hunter2');
  }
  expect(await succeed(lab, 'rollback', '--dry-run')).toContain('ocp-api is serving');
  expect(await look()).toEqual(before);
});

test('a run with --tags is verified as a whole, each part against what it was given', async () => {
  await lab.changeInventory(({ clusters }) => clusters[0].nodes.push(WORKER1));
  const output = await succeed(lab, 'apply', '--tags', 'unbound');
  expect(output).toMatch(/Verify the names[^]*Verify the pools/);
  expect(await members(lab, 'ocp-http')).not.toContain(WORKER1.address);

  await lab.writeInventory(inventory);
  await lab.sh('gw1', 'sysctl net.inet.ip.forwarding=0');
  onTestFinished(() => succeed(lab, 'apply'));
  expect(await lab.run('apply', '--tags', 'unbound')).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('net.inet.ip.forwarding is off'),
  });
});

test('output that cannot be written is a failure', async () => {
  for (const command of ['plan', 'status --json'])
    expect(await lab.on('operator', `ocpgw-provision ${command} >/dev/full`)).toMatchObject({ status: 1 });
});

test('a dead cluster is a fault after a reboot, and may be changed without --force', async () => {
  await lab.backend('all', 'all', 'stopped');
  await lab.reboot('gw1');
  await statusWhere(lab, ({ exit, faults }) => {
    expect(told(faults).join()).toMatch(/ocp-api.*no member is healthy any more/);
    expect(exit).toBe(2);
  });
  await lab.sh('gw1', 'rm /var/db/ocpgw/served');
  expect(await report(lab, 'status')).toMatchObject({ exit: 0 });
  await lab.editInventory((text) => text.replace(API, '192.0.2.69'));
  await succeed(lab, 'plan');
});
