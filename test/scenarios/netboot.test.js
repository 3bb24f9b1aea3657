import { afterAll, beforeAll, expect, test } from 'vitest';
import { BARE_MAC, startLab, until } from '../lab/harness.js';
import { succeed } from '../e2e/serving.js';
import {
  askForBoot,
  BIOS_MAC,
  bootStatus,
  download,
  ignition,
  KEY,
  keysOn,
  NODE,
  ROOT,
  useAgent,
} from './netboot.js';

const HTTP = 'http://192.0.2.1:8069';
const TFTP = 'tftp://192.0.2.1';

let lab, before;
const get = (url, client = 'bare', seconds = 10) => download(lab, client, url, seconds);
const offer = async (mac = BARE_MAC) => (await lab.dhcp('bare', { mac })).filename;
const arm = (...args) => succeed(lab, 'boot', 'arm', '--yes', ...args);

async function expectOwnersServices() {
  expect(await get('http://192.0.2.1:8080/', 'lan-client')).toBe('the site\n');
  expect(await get(`${TFTP}/phone.cfg`, 'lan-client')).toBe('the phones\n');
}

beforeAll(async () => {
  lab = await startLab();
  await lab.write('gw1', '/etc/httpd.conf', 'server "home" {\n\tlisten on * port 8080\n}\n');
  await lab.sh(
    'gw1',
    `mkdir /tftpboot; echo the phones >/tftpboot/phone.cfg; echo the site >/var/www/htdocs/index.html
    rcctl enable httpd tftpd; rcctl start httpd tftpd`,
  );
  before = await lab.state('gw1');
  await askForBoot(lab);
  await succeed(lab, 'apply', '--yes');
});
afterAll(() => lab?.stop());

test('a node with only a MAC address is installed once, and only when it is armed', async () => {
  expect(await lab.dhcp('bare')).toMatchObject({
    address: NODE,
    hostname: expect.stringMatching(/^new1\b/),
    routers: ['192.0.2.1'],
    nameServers: ['192.0.2.1'],
    filename: '',
  });
  expect(await lab.run('boot', 'arm', 'new1')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('add --yes'),
  });
  expect(await arm('new1', '--verbose')).not.toContain(KEY);
  expect(await offer(BIOS_MAC)).toBe('');

  const { filename, nextServer } = await lab.dhcp('bare', { mac: BARE_MAC });
  expect(await get(`tftp://${nextServer}/${filename}`)).toBe('shim\n');
  expect(await lab.sh('bare', `busybox tftp -g -r grubx64.efi -l - ${nextServer}`)).toBe('grub\n');
  const menu = await get(`tftp://${nextServer}/grub.cfg`);
  expect(menu).toContain("'coreos.inst.install_dev=/dev/sda'");
  expect((await lab.run('status')).stdout).toMatch(/new1 .* armed .* boot loader/);
  expect(await get(TFTP + /linux (\S+)/.exec(menu)[1])).toBe('kernel\n');
  expect(await get(TFTP + /initrd (\S+)/.exec(menu)[1])).toBe('initramfs\n');
  expect(await get(/rootfs_url=(.*?)'/.exec(menu)[1])).toBe('rootfs\n');
  expect((await lab.run('status')).stdout).toMatch(
    /new1 +192.0.2.90 +armed for \d+ min more +root file system/,
  );

  expect(await get(/ignition_url=(.*?)'/.exec(menu)[1])).toBe(ignition('worker'));
  await until(async () => (await offer()) === '', 30);
  expect(await get(`${TFTP}/${filename}`)).toBeNull();
  expect(await keysOn(lab, 'gw1')).toEqual([]);
  expect((await lab.run('status')).stdout).toMatch(
    /new1 .* disarmed: it has its configuration +ignition file/,
  );
});

test("only the armed node gets its ignition file, and the owner's services go on", async () => {
  expect(await arm('new1')).not.toMatch(/sent .*kernel/);
  for (const path of ['config.ign', `nodes/${NODE}/config.ign`, `kernel/../nodes/${NODE}/config.ign`])
    expect(await get(`${HTTP}/${path}`, 'lan-client'), path).toBeNull();
  for (const path of ['config.ign', `../http/nodes/${NODE}/config.ign`])
    expect(await get(`${TFTP}/${path}`), path).toBeNull();
  const [file, ...others] = await keysOn(lab, 'gw1');
  expect([file, others]).toEqual([`${ROOT}/http/nodes/${NODE}/config.ign`, []]);
  for (const user of ['admin', 'www'])
    expect((await lab.on('gw1', `doas -u ${user} cat ${file}`)).stderr).toContain('Permission denied');

  for (const url of [`${HTTP}/ready`, `${TFTP}:8069/ready`]) {
    expect(await get(url, 'lan-client')).toBe('ready\n');
    for (const client of ['routed-client', 'wan-client']) expect(await get(url, client, 1)).toBeNull();
  }
  await expectOwnersServices();
});

test('an apply neither undoes an arming nor takes it for drift, and does not redo it', async () => {
  await succeed(lab, 'plan', '--check');
  await lab.changeInventory(({ clusters: [{ nodes }] }) => void (nodes[1].mac = '52:54:00:00:02:48'));
  expect(await succeed(lab, 'apply', '--yes')).toContain('restart dhcpd');
  await until(async () => (await offer()) === 'shimx64.efi', 30);

  expect(await succeed(lab, 'boot', 'disarm', 'new1')).toContain('Disarmed: new1.');
  await succeed(lab, 'rollback', '--yes');
  expect(await offer()).toBe('');
  expect(await keysOn(lab, 'gw1')).toEqual([]);
});

test('a node is disarmed by its time limit, even while dhcpd.conf has a mistake', async () => {
  await arm('new2', '--minutes', '1');
  expect(await offer(BIOS_MAC)).toBe('lpxelinux.0');
  expect(await get(`${TFTP}/pxelinux.cfg/default`)).toContain('install_dev=/dev/vda');
  const conf = await lab.read('gw1', '/etc/dhcpd.conf');
  await lab.write('gw1', '/etc/dhcpd.conf', `subnet {\n${conf}`);

  const later = '[ "$1" = +%s ] && echo $(($("$REAL" +%s) + 60)) && exit';
  const restoreClock = await lab.intercept('gw1', 'date', later);
  await until(async () => (await offer(BIOS_MAC)) === '', 30);
  await restoreClock();
  await lab.write('gw1', '/etc/dhcpd.conf', conf);
  expect(await bootStatus(lab)).toMatchObject([{ new2: { state: 'expired' } }]);
});

test('what stands in the way is refused before anything is sent', async () => {
  const refusal = async (node) => {
    const { status, stderr } = await lab.run('boot', 'arm', '--yes', node);
    expect(status).toBe(1);
    expect(stderr).not.toContain('sent');
    return stderr;
  };
  expect(await refusal('ocp1')).toMatch(/ocp1 is serving.*\n.*--force/);
  await arm('ocp1', '--force', '--dry-run');
  await lab.fillDisk('gw1', { paths: ['/var'], leaveKb: 20_000 });
  expect(await refusal('new1')).toContain('must stay free');
  await lab.freeDisk('gw1');
});

test("the agent's initramfs is a secret, and its fetch disarms the node", async () => {
  await useAgent(lab);
  await lab.write('operator', 'images/initramfs', KEY);
  await arm('new1');
  expect(await offer()).toBe('shimx64.efi');
  expect(await get(`${TFTP}/grub.cfg`)).toContain('initrd (http,192.0.2.1:8069)/initramfs');
  expect(await get(`${TFTP}/initramfs`)).toBeNull();
  expect(await get(`${HTTP}/initramfs`, 'lan-client')).toBeNull();
  expect(await get(`${HTTP}/initramfs`)).toBe(KEY);
  await until(async () => (await offer()) === '', 30);
  expect(await keysOn(lab, 'gw1')).toEqual([]);
  expect(await get(`${HTTP}/rootfs`)).toBe('rootfs\n');
});

test('a reboot disarms, and verify tells whether the services came back', async () => {
  await arm('new1');
  await lab.reboot('gw1');
  expect(await offer()).toBe('');
  expect(await keysOn(lab, 'gw1')).toEqual([]);

  const verified = async () => {
    const { stdout } = await lab.run('verify', '--gateway-only', '--json');
    const all = Object.values(JSON.parse(stdout)).find(Array.isArray);
    return all.filter(({ clause }) => clause.startsWith('boot-')).map(({ result }) => result);
  };
  expect(await verified()).toEqual(['pass', 'pass']);
  await lab.sh('gw1', 'rcctl stop ocpgw_tftpd ocpgw_httpd');
  expect(await verified()).toEqual(['fail', 'fail']);
  await lab.sh('gw1', 'rcctl start ocpgw_tftpd ocpgw_httpd');
});

test('a node whose reservation changes is disarmed', async () => {
  const mac = '52:54:00:00:02:5c';
  await arm('new2');
  await lab.changeInventory(({ clusters: [{ nodes }] }) => void (nodes.at(-1).mac = mac));
  await succeed(lab, 'apply', '--yes');
  await until(async () => expect(await bootStatus(lab)).toMatchObject([{ new2: { state: 'changed' } }]), 60);
  expect(await offer(mac)).toBe('');
  expect(await keysOn(lab, 'gw1')).toEqual([]);
});

test('destroy disarms, and leaves the gateway as it was', async () => {
  await arm('new1');
  await succeed(lab, 'destroy', '--yes');
  expect(await lab.on('gw1', `test -e ${ROOT}`)).toMatchObject({ status: 1 });
  await until(async () => (await lab.on('gw1', "pgrep -f 'ocpgw[-/]|dhcp[d]'")).status === 1, 30);
  expect(await lab.state('gw1')).toEqual(before);
  await expectOwnersServices();
});
