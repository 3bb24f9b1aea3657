import { expect, onTestFinished, test } from 'vitest';
import { startLab, until } from '../lab/harness.js';
import { succeed } from '../e2e/serving.js';
import { askForBoot, download, ignition, keysOn } from './netboot.js';

test('a pair that blocks by default arms a node on both gateways, and a fetch from one, or its reboot, disarms both', async () => {
  const lab = await startLab({ pair: true });
  onTestFinished(lab.stop);
  for (const gateway of lab.gateways) {
    await lab.write(gateway, '/etc/pf.conf', 'block all\npass in proto tcp to port 22\n');
    await lab.sh(gateway, 'pfctl -f /etc/pf.conf');
  }
  await askForBoot(lab);
  await succeed(lab, 'apply', '--yes');
  await succeed(lab, 'boot', 'arm', '--yes', 'new1');

  expect(await lab.dhcp('bare')).toMatchObject({ filename: 'shimx64.efi' });
  for (const address of ['192.0.2.2', '192.0.2.3'])
    expect(await download(lab, 'bare', `tftp://${address}/grub.cfg`)).toContain(
      `ignition_url=http://${address}:8069/`,
    );
  expect(await download(lab, 'bare', 'http://192.0.2.3:8069/config.ign')).toBe(ignition('worker'));

  for (const gateway of lab.gateways) {
    await until(
      async () => (await lab.sh(gateway, 'pgrep -lf /usr/sbin/dhcp[d]')).includes(' -c ') === false,
      30,
    );
    expect(await keysOn(lab, gateway)).toEqual([]);
  }
  expect(await lab.dhcp('bare')).toMatchObject({ filename: '' });

  await succeed(lab, 'boot', 'arm', '--yes', 'new1');
  expect(await keysOn(lab, 'gw1')).not.toEqual([]);
  await lab.reboot('gw2');
  for (const gateway of lab.gateways)
    await until(async () => expect(await keysOn(lab, gateway)).toEqual([]), 60);
});
