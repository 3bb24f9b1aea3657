// DHCP and time on one gateway. The tests follow one another in one lab.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BARE_MAC, startLab } from '../lab/harness.js';

const CONF = '/etc/dhcpd.conf';
const STRANGER = '52:54:00:00:02:99';
const NODE = {
  address: '192.0.2.90',
  mask: '255.255.255.0',
  hostname: 'new1.ocp.example.com',
  routers: ['192.0.2.1'],
  nameServers: ['192.0.2.1'],
  timeServers: ['192.0.2.1'],
  filename: '',
};
const OWNERS = `option domain-name-servers 198.51.100.53;
subnet 192.0.2.0 netmask 255.255.255.0 {
	option routers 192.0.2.254;
	filename "their-installer";
	range 192.0.2.200 192.0.2.220;
	host new1 { hardware ethernet ${BARE_MAC}; fixed-address 192.0.2.90; }
}
`;

let lab, stock;
const lease = (mac = BARE_MAC, seconds = 20) => lab.dhcp('bare', { mac, seconds });
const time = (client, server) => lab.on(client, `timeout 3 rdate -np ${server}`);
const flags = () => lab.sh('gw1', 'rcctl get dhcpd flags || :');

async function run(status, ...args) {
  const result = await lab.run(...args);
  expect(result.status, result.stdout + result.stderr).toBe(status);
  return result.stdout + result.stderr;
}

async function verdicts() {
  const { stdout } = await lab.run('verify', '--json');
  const all = Object.values(JSON.parse(stdout)).find((value) => value?.[0]?.clause);
  const ours = all.filter(({ clause }) => /^(dhcp|ntp)/.test(clause));
  return Object.fromEntries(ours.map(({ clause, from, result }) => [`${clause} ${from}`, result]));
}

beforeAll(async () => {
  lab = await startLab();
  stock = await lab.state('gw1');
  await lab.changeInventory((inventory) => {
    Object.assign(inventory, { dhcp: true, ntp: true });
    inventory.clusters[0].nodes.push({
      name: 'new1',
      address: NODE.address,
      role: 'worker',
      mac: '5254.0000.025A',
    });
  });
});
afterAll(() => lab?.stop());

test('a node with only a MAC address gets its settings and the time, and nobody else does', async () => {
  await lab.write(
    'gw1',
    '/etc/pf.conf',
    'set skip on lo\nblock all\npass in proto tcp to port 22\npass out\n',
  );
  await lab.sh('gw1', 'pfctl -f /etc/pf.conf');
  await run(0, 'apply', '--yes');
  expect(await flags()).toBe('igc1\n');
  expect(await lease(STRANGER, 2)).toBe(null);
  expect(await lease()).toMatchObject(NODE);
  expect(await lab.sh('bare', 'rdate -np 192.0.2.1')).toMatch(/\d\d:\d\d:\d\d/);
  await run(0, 'plan', '--check');
  expect(await run(0, 'status')).toMatch(/Time: .*clock synced[^]*DHCP: 1 reserved; taken lately by new1/);
});

test('the time is for the cluster alone, also where pf.conf passes everything', async () => {
  await lab.edit('gw1', '/etc/pf.conf', (text) => text.replace('block all', 'pass'));
  await lab.sh('gw1', 'pfctl -f /etc/pf.conf');
  await lab.sh('routed-client', 'ping -c 1 192.0.2.1');
  const answers = await Promise.all(
    ['routed-client', 'wan-client'].map((client) => time(client, '192.0.2.1')),
  );
  expect(answers.map(({ stdout }) => stdout)).toEqual(['', '']);
});

test('verify proves both services, and finds a stale dhcpd and a clock that is not synchronised', async () => {
  const passing = {
    'dhcp-reservations gw1': 'pass',
    'dhcp-offer gw1': 'pass',
    'ntp gw1': 'pass',
    'ntp here': 'pass',
  };
  expect(await verdicts()).toEqual(passing);
  await lab.sh(
    'gw1',
    `cp ${CONF} /tmp/good; sed 's/192.0.2.90/192.0.2.91/' /tmp/good >${CONF}; rcctl restart dhcpd; cp /tmp/good ${CONF}
    touch /lab-node/scratch/ntpd-unsynced`,
  );
  expect(await verdicts()).toEqual({
    ...passing,
    'dhcp-offer gw1': 'fail',
    'ntp gw1': 'fail',
    'ntp here': 'fail',
  });
  await lab.sh('gw1', 'rm /lab-node/scratch/ntpd-unsynced; rcctl restart dhcpd');
});

test('destroy leaves dhcpd off and ntpd on, as they were', async () => {
  await run(0, 'destroy', '--yes');
  const { files, services } = await lab.state('gw1');
  expect(services).toEqual(stock.services);
  expect({ ...files, '/etc/pf.conf': 0 }).toEqual({ ...stock.files, '/etc/pf.conf': 0 });
});

test("a failed apply gives the owner's dhcpd its file and its flags back", async () => {
  await lab.write('gw1', CONF, 'subnet 198.51.100.0 netmask 255.255.255.0 { range 198.51.100.200; }\n');
  await lab.sh('gw1', 'rcctl enable dhcpd; rcctl set dhcpd flags igc3; rcctl start dhcpd');
  const before = await lab.state('gw1');
  const undo = await lab.intercept('gw1', 'dhcpd', 'case $* in -n*) ;; *igc1) exit 1 ;; esac');
  await run(3, 'apply', '--yes');
  await undo();
  const { files, services } = await lab.state('gw1');
  expect(services).toEqual(before.services);
  expect(files[CONF]).toEqual(before.files[CONF]);
  expect(await lab.sh('gw1', "pgrep -lf '^/usr/sbin/dhcpd'")).toMatch(/^\d+ \/usr\/sbin\/dhcpd igc3\n$/);
});

test("beside the owner's range their clients get what they got, and rollback returns an adopted host", async () => {
  await lab.write('gw1', CONF, OWNERS);
  await lab.sh('gw1', 'rcctl set dhcpd flags igc1; rcctl restart dhcpd');
  const theirs = await lease(STRANGER);
  expect(theirs).toMatchObject({
    address: '192.0.2.200',
    routers: ['192.0.2.254'],
    filename: 'their-installer',
  });

  expect(await run(1, 'apply', '--yes')).toMatch(/dhcpd.conf:6: .*host new1[^]*--adopt/);
  await run(0, 'apply', '--yes', '--adopt');
  expect(await lease(STRANGER)).toEqual(theirs);
  expect(await lease()).toMatchObject(NODE);

  await run(0, 'rollback', '--yes');
  expect(await lab.read('gw1', CONF)).toBe(OWNERS);
  expect(await flags()).toBe('igc1\n');
  expect(await lease()).toMatchObject({ address: NODE.address, filename: 'their-installer' });
});
