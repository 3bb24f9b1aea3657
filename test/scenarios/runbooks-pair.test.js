// The runbooks for a pair, as docs/runbooks.md has them.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { expectMaster, masters } from '../e2e/carp.js';
import { quickChecks, report, states } from '../e2e/operating.js';
import { answering, API, INGRESS, succeed } from '../e2e/serving.js';
import { CHECKOUT, startLab, until } from '../lab/harness.js';
import { runbook } from './runbook.js';

const DISK = 'etc var/unbound/etc usr/local/bin';
const KEEP_STOCK = `cd /; mkdir /lab-node/scratch/stock; /lab-node/bin/cp -a --parents ${DISK} /lab-node/scratch/stock`;
const REINSTALL = `cd /; find ${DISK} -type f | while read -r file; do [ -e "/lab-node/scratch/stock/$file" ] || rm "$file"; done
/lab-node/bin/cp -a /lab-node/scratch/stock/* /; rm -r /etc/ocpgw /var/db/ocpgw`;

let lab;
const steady = () =>
  until(async () => expect(await report(lab, 'status')).toMatchObject({ exit: 0, warnings: [] }), 90);
const longConnections = () => lab.load('lan-client', [`${API}:6443`], { rate: 0 });

beforeAll(async () => {
  lab = await startLab({ pair: true });
  await lab.sh('gw1', KEEP_STOCK);
  // gw1 starts out as the network's only router.
  await lab.edit('gw1', '/etc/hostname.igc1', (text) => text.replace('192.0.2.2', '192.0.2.1'));
  await lab.sh('gw1', 'sh /etc/netstart igc1');
  await lab.sh(
    'operator',
    'echo "StrictHostKeyChecking accept-new" >~/.ssh/config; ssh admin@192.0.2.1 true',
  );
  await lab.writeInventory(readFileSync(`${CHECKOUT}/inventory/compact.yaml`, 'utf8'));
  await quickChecks(lab);
  await succeed(lab, 'apply');
});
afterAll(() => lab?.stop());

test('Grow one gateway into a pair', async () => {
  const page = runbook(lab, 'Grow one gateway into a pair');
  const traffic = await longConnections();
  await page.next();
  await page.next();
  expect(await traffic.stop()).toMatchObject({ cut: 0 });
  await expectMaster(lab, 'gw1', [API, INGRESS]);
  expect(await lab.read('gw1', '/etc/hostname.igc1')).not.toContain('ocpgw');

  for (let block = 0; block < 3; block++) await page.next();
  expect(await page.next()).toContain('0 failed');
  await expectMaster(lab, 'gw1');
}, 300_000);

test('a plan waits for a VIP that is changing hands', async () => {
  await steady();
  const claim = '[ "$1" = -A ] && [ "$(count claim)" = 1 ] && "$REAL" carp70 state master';
  onTestFinished(await lab.intercept('gw2', 'ifconfig', claim));
  await succeed(lab, 'plan', '--check');
  expect(await lab.sh('gw2', 'ls /lab-node/scratch')).toContain('claim');
});

test('Upgrade OpenBSD on a pair', async () => {
  const page = runbook(lab, 'Upgrade OpenBSD on a pair');
  // The stand-in for sysmerge makes the mistake of taking the new sysctl.conf, without our block.
  for (const gateway of lab.gateways) {
    await lab.write(gateway, '/usr/local/bin/sysupgrade', '#!/bin/sh\n', 0o755);
    await lab.write(gateway, '/usr/local/bin/sysmerge', '#!/bin/sh\n: >/etc/sysctl.conf\n', 0o755);
  }
  async function upgrade(gateway) {
    await page.next();
    await lab.uname(gateway, { release: '7.8' });
    await lab.reboot(gateway);
    await steady();
    await page.next();
  }

  const traffic = await longConnections();
  await page.next();
  await upgrade('gw2');
  expect(await page.next()).toContain('gw2 now holds the VIPs');
  await upgrade('gw1');
  expect(await page.next()).toContain('0 failed');
  await expectMaster(lab, 'gw1');
  expect(await traffic.stop()).toMatchObject({ cut: 0 });
  for (const gateway of lab.gateways)
    expect(await lab.read(gateway, '/etc/sysctl.conf')).toContain('forwarding=1');
}, 300_000);

test('Replace a dead gateway', async () => {
  const page = runbook(lab, 'Replace a dead gateway');
  await lab.sh('gw1', REINSTALL);
  const key = await lab.sh('operator', 'ssh-keygen -q -t ed25519 -N "" -f new-key; cat new-key');
  await lab.write('gw1', '/etc/ssh/ssh_host_ed25519_key', key, 0o600);
  await lab.sh('gw1', 'rm -f /etc/ssh/*.pub');
  await lab.powerOff('gw1');
  await until(async () => expect(await lab.get('lan-client', API, 6443)).toHaveProperty('node'), 30);
  await page.next();

  await lab.powerOn('gw1');
  expect((await masters(lab))[API]).toEqual(['gw2']);
  expect((await lab.run('plan')).stderr).toMatch(/host key/i);
  const traffic = await longConnections();
  expect(await page.next()).toContain('0 failed');
  await expectMaster(lab, 'gw1');
  expect(await traffic.stop()).toMatchObject({ cut: 0 });
  const { exit, gateways } = await report(lab, 'status');
  expect([exit, ...gateways.map((one) => states(one, 'ocp-api').ocp3)]).toEqual([0, 'drained', 'drained']);
  expect(await answering(lab, 'lan-client', API, 6443)).toEqual(['ocp1', 'ocp2']);
}, 300_000);
