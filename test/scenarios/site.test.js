// examples/site, on the pair.
import { generateKeyPairSync } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLab } from '../lab/harness.js';
import { CHECKOUT } from '../lab/layout.js';

const raw = (key, type) => key.export({ format: 'der', type }).subarray(-32).toString('base64');
const pair = generateKeyPairSync('x25519');
const env = { WG_KEY: raw(pair.privateKey, 'pkcs8') };

const TOUCHED = `cat /etc/master.passwd /etc/group /etc/hosts /var/cron/tabs/root
ls /home /etc/hostname.wg* 2>&1 || :; pkg_info -q | grep -v quirks || :; ifconfig wg0 2>&1 || :`;

let lab;
let before;
const run = async (status, ...args) => {
  const result = await lab.run(...args, { env });
  expect(result, result.stdout + result.stderr).toMatchObject({ status });
  expect(result.stdout + result.stderr).not.toContain(env.WG_KEY);
  return result.stdout;
};
const touched = () => Promise.all(lab.gateways.map((gateway) => lab.sh(gateway, TOUCHED)));

beforeAll(async () => {
  lab = await startLab({ pair: true });
  await lab.sh(
    'operator',
    `cp -R '${CHECKOUT}/examples/site/.' .; ssh-keygen -q -N '' -t ed25519 -f monitor`,
  );
  const key = (await lab.read('operator', 'monitor.pub')).trim();
  await lab.editInventory((text) => text.replace(/monitor_key: .*/, `monitor_key: ${key}`));
  before = await touched();
});
afterAll(() => lab?.stop());

test('it applies beside the gateway roles', async () => {
  await run(0, 'apply', '--yes');
  for (const [gateway, address] of [
    ['gw1', '192.0.2.2'],
    ['gw2', '192.0.2.3'],
  ]) {
    const found = await lab.sh(
      gateway,
      'ifconfig wg0; pkg_info -qm; crontab -l; cat /etc/hosts; rcctl check relayd',
    );
    expect(found).toContain(`wgpubkey ${raw(pair.publicKey, 'spki')}`);
    expect(found).toMatch(
      /wgaip 203.0.113.130\/32[^]*wireguard-tools[^]*latest-handshakes[^]*203.0.113.130 laptop.vpn/,
    );
    expect(await lab.read(gateway, '/var/db/ocpgw/manifest.json')).not.toContain(env.WG_KEY);
    expect(await lab.sh('operator', `ssh -i monitor -o IdentitiesOnly=yes monitor@${address} id -u`)).toBe(
      '2000\n',
    );
  }
});

test('the second time nothing changes', async () => {
  expect(await run(0, 'plan', '--check')).toMatch(/gw1: no changes/);
});

test('status reports the drift of each task, and apply repairs it', async () => {
  await lab.sh(
    'gw2',
    `ifconfig wg0 destroy; pkg_delete wireguard-tools; usermod -c Other monitor; : >/home/monitor/.ssh/authorized_keys
    sed -i /laptop/d /etc/hosts; crontab -l | sed s/latest-handshakes/dump/ | crontab -`,
  );
  const report = await run(2, 'status', '--json');
  for (const drift of [
    'netstart wg0',
    'install package wireguard-tools',
    'set the comment of monitor',
    'authorize key',
    'update /etc/hosts',
    'set cron job',
  ])
    expect(report).toContain(drift);
  await run(0, 'apply', '--yes');
  await run(0, 'plan', '--check');
});

test('deleting the roles from the playbook undoes them, and leaves the gateway roles', async () => {
  await lab.write('operator', 'site.yaml', 'roles: [gateway]\n');
  await run(0, 'apply', '--yes');
  // crontab(1) has put its own three lines on top of the one that was edited by hand.
  const after = (await touched()).map((text) => text.replace(/# DO NOT EDIT.*\n.*\n.*\n/, ''));
  expect(after).toEqual([before[0], before[1].replace(/#\n# \/var\/cron.*\n#\n/, '')]);
  expect(await lab.sh('gw1', 'rcctl check relayd; cat /var/db/ocpgw/secrets.json')).not.toContain(env.WG_KEY);
});
