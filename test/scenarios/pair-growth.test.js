// A pair that gains pfsync and then loses a gateway, and a pair that had CARP before we came.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { installTraps, setTrap } from '../faults/trap.js';
import { startLab, until } from '../lab/harness.js';
import { expectMaster, masters, watchMasters } from '../e2e/carp.js';
import { API, INGRESS, succeed } from '../e2e/serving.js';

let lab;
let pair;
const states = () => Promise.all(lab.gateways.map((gateway) => lab.state(gateway)));

const useOneGateway = () =>
  lab.changeInventory((inventory) => {
    inventory.gateways.pop();
    delete inventory.carp;
  });

beforeAll(async () => {
  lab = await startLab({ pair: true });
  pair = await lab.readInventory();
});
afterAll(() => lab?.stop());

describe('one gateway', () => {
  let stock;
  beforeAll(async () => {
    stock = await states();
    await lab.writeInventory(pair.replace(/ +syncInterface.*\n/, ''));
    await succeed(lab, 'apply');
    await expectMaster(lab, 'gw1');
  });

  test('keeps its VIPs while pfsync comes up', async () => {
    await lab.writeInventory(pair);
    let running = true;
    const run = succeed(lab, 'apply').finally(() => (running = false));
    const seen = new Set();
    for (; running; await sleep(200)) seen.add(String((await masters(lab))[API]));
    expect(await run).toContain('Share pf');
    expect([...seen]).toEqual(['gw1']);
    expect((await states()).map(({ carpDemotion }) => carpDemotion)).toEqual([0, 0]);
  });

  test('that reverts alone stays out of the way until the next run', async () => {
    const env = { OCPGW_CARP_PASSWORD: 'Another1Password' };
    await installTraps(lab);
    const trap = await setTrap(lab, 'gw2', 'confirm');
    const run = lab.spawn('apply', { env });
    await trap.sprung();
    await lab.reboot('gw2');
    const { status, stderr } = await run.done;
    expect(stderr).toContain('reached gw1 and not gw2');
    expect(status).toBe(4);

    await lab.reboot('gw2');
    const watch = watchMasters(lab);
    await sleep(4000);
    await succeed(lab, 'apply', { env });
    expect(await watch.stop()).toEqual([]);
    expect(await lab.sh('gw2', 'ifconfig carp70')).toContain('carp: BACKUP');
  });

  test('may leave the inventory only once it is destroyed', async () => {
    await useOneGateway();
    expect(await lab.run('apply')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('destroy --limit gw2'),
    });
    await lab.writeInventory(pair);
    await succeed(lab, 'destroy', '--yes', '--limit', 'gw2');
    await useOneGateway();
    await succeed(lab, 'apply');
    expect(await masters(lab)).toEqual({});
    await until(async () => expect(await lab.get('lan-client', API, 6443)).toHaveProperty('node'), 10);

    await succeed(lab, 'destroy', '--yes');
    expect(await states()).toEqual(stock);
  });
});

test('a pair with CARP and pfsync of its own keeps them, and our VIPs follow its master', async () => {
  await lab.writeInventory(pair);
  for (const [gateway, advskew] of [
    ['gw2', 10],
    ['gw1', 90],
  ]) {
    const carp = `vhid 70 carpdev igc1 pass theirs advskew ${advskew}\ninet 192.0.2.1 255.255.255.255\n`;
    await lab.write(gateway, '/etc/hostname.carp75', carp, 0o640);
    await lab.write(gateway, '/etc/hostname.pfsync0', 'syncdev igc2\nup\n', 0o640);
    await lab.sh(gateway, 'sh /etc/netstart carp75');
  }
  await expectMaster(lab, 'gw2', ['192.0.2.1']);
  for (const gateway of ['gw1', 'gw2']) await lab.sh(gateway, 'sh /etc/netstart pfsync0');
  await until(async () => {
    for (const gateway of lab.gateways)
      expect(await lab.sh(gateway, 'ifconfig -g carp')).toContain('count 0');
  }, 40);
  // Starting pfsync may have moved it, and without preemption it would not come back.
  await lab.sh('gw1', 'ifconfig -g carp carpdemote 50');
  await expectMaster(lab, 'gw2', ['192.0.2.1']);
  await lab.sh('gw1', 'ifconfig -g carp -carpdemote 50');
  const before = await states();

  await succeed(lab, 'apply');
  await expectMaster(lab, 'gw2');
  const { files, sysctls } = await lab.state('gw1');
  expect(files['/etc/hostname.pfsync0']).toEqual(before[0].files['/etc/hostname.pfsync0']);
  expect(sysctls['net.inet.carp.preempt']).toBe(before[0].sysctls['net.inet.carp.preempt']);
  expect(await lab.read('gw1', '/etc/hostname.carp71')).toMatch(/vhid 71 .* advskew 90\ninet 192.0.2.70 /);
  expect(await lab.read('gw1', '/etc/hostname.carp76')).toContain(`vhid 75 carpdev igc1`);
  expect(await lab.get('lan-client', INGRESS, 80)).toHaveProperty('node');

  // Changed alone, the backup takes their address along with ours, and a rollback gives it its timing back.
  const inStep = await lab.state('gw1');
  await lab.editInventory((text) => `${text}dns: { ttl: 60 }\n`);
  await succeed(lab, 'apply', '--limit', 'gw1');
  await expectMaster(lab, 'gw1');
  await succeed(lab, 'rollback', '--limit', 'gw1');
  await lab.sh('gw1', 'ifconfig -g carp carpdemote 50');
  await expectMaster(lab, 'gw2');
  await lab.sh('gw1', 'ifconfig -g carp -carpdemote 50');
  expect(await lab.state('gw1')).toEqual(inStep);

  await succeed(lab, 'destroy', '--yes');
  expect(await states()).toEqual(before);
});
