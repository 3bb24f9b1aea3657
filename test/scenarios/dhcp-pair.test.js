import { expect, onTestFinished, test } from 'vitest';
import { BARE_MAC, startLab } from '../lab/harness.js';

test('each gateway of a pair gives the same answer, also after a reboot', async () => {
  const lab = await startLab({ pair: true });
  onTestFinished(lab.stop);
  await lab.changeInventory((inventory) => {
    Object.assign(inventory, { dhcp: true, ntp: true });
    Object.assign(inventory.clusters[0], { bootstrap: '192.0.2.90', bootstrapMac: BARE_MAC });
    delete inventory.carp.syncInterface;
  });
  const applied = await lab.run('apply', '--yes');
  expect(applied.status, applied.stdout + applied.stderr).toBe(0);
  expect(await lab.read('gw2', '/etc/dhcpd.conf')).toBe(await lab.read('gw1', '/etc/dhcpd.conf'));
  const settings = {
    address: '192.0.2.90',
    hostname: 'bootstrap.ocp.example.com',
    routers: ['192.0.2.1'],
    nameServers: ['192.0.2.1'],
    timeServers: ['192.0.2.2', '192.0.2.3'],
  };

  await lab.powerOff('gw1');
  expect(await lab.dhcp('bare', { seconds: 30 })).toMatchObject({ ...settings, server: '192.0.2.3' });
  await lab.sh('bare', 'rdate -np 192.0.2.3');

  await lab.powerOff('gw2');
  await lab.powerOn('gw1');
  expect(await lab.dhcp('bare', { seconds: 30 })).toMatchObject({ ...settings, server: '192.0.2.2' });
  await lab.sh('bare', 'rdate -np 192.0.2.2');
});
