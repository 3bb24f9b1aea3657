// Every way in which a gateway can be unfit: apply says where, why and what to do, exits 1 and changes nothing.
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startLab } from '../lab/harness.js';

let lab;
let inventory;
const gw = (script) => lab.sh('gw1', script);

beforeAll(async () => {
  lab = await startLab();
  inventory = await lab.readInventory();
});
afterEach(() => lab.writeInventory(inventory));
afterAll(() => lab?.stop());

/** Appends to files for the length of one test. */
async function append(texts) {
  for (const [path, text] of Object.entries(texts)) {
    const before = await lab.read('gw1', path).catch(() => undefined);
    await lab.write('gw1', path, (before ?? '') + text);
    onTestFinished(() => (before === undefined ? gw(`rm ${path}`) : lab.write('gw1', path, before)));
  }
}

async function during(script, undo) {
  onTestFinished(() => gw(undo));
  await gw(script);
}

async function loadedPf(text) {
  onTestFinished(() => gw('pfctl -f /etc/pf.conf'));
  await append({ '/etc/pf.conf': text });
  await gw('pfctl -f /etc/pf.conf');
}

async function expectRefusal(...messages) {
  const before = await lab.state('gw1', { mtimes: true });
  const { status, stderr } = await lab.run('apply');
  for (const message of messages) expect(stderr).toMatch(message);
  expect(stderr).toContain('fix:');
  expect(status).toBe(1);
  expect(await lab.state('gw1', { mtimes: true })).toEqual(before);
}

test.each([
  ['FreeBSD', '14.2'],
  ['OpenBSD', '7.5'],
])('%s %s', async (system, release) => {
  onTestFinished(await lab.intercept('gw1', 'uname', `echo ${system} ${release}; exit 0`));
  await expectRefusal(`gw1: it runs ${system} ${release}`);
});

test.each([
  ['is not set up', 'rm /etc/doas.conf'],
  ['wants a password', 'echo permit admin >/etc/doas.conf'],
])('doas %s', async (_, script) => {
  await during(`cp -p /etc/doas.conf /tmp; ${script}`, 'cp -p /tmp/doas.conf /etc');
  await expectRefusal('permit nopass admin');
});

test('pf is disabled', async () => {
  await during('pfctl -d', 'pfctl -e');
  await expectRefusal('gw1: pf is disabled');
});

test('an unknown interface', async () => {
  await lab.editInventory((text) => text.replace('igc1', 'em1'));
  await expectRefusal('gw1: there is no interface em1');
});

test('pf.conf has an edit that was never loaded', async () => {
  // So long a list becomes a table, and the rule itself stays the same.
  await loadedPf(`block in from { ${[1, 2, 3, 4, 5, 6].map((n) => `203.0.113.10${n}`).join(' ')} }\n`);
  await lab.edit('gw1', '/etc/pf.conf', (text) => text.replace('.106', '.107'));
  await expectRefusal('gw1:/etc/pf.conf', /only in the file: .* from 203.0.113.107 /, '--force-pf');
});

test("one VIP is the gateway's, and a host has the other, behind a pf that drops ping", async () => {
  await append({ '/etc/hostname.igc1': 'inet 192.0.2.70 255.255.255.0\n' });
  await loadedPf('block all\npass proto tcp to port { ssh https }\n');
  await lab.editInventory((text) => text.replace('192.0.2.75', '192.0.2.50'));
  await expectRefusal(
    /gw1:\/etc\/hostname.igc1:3: .* 192.0.2.70 is this gateway's own address/,
    /another host on igc1, [0-9a-f:]{17}, answers for .* 192.0.2.50/,
  );
});

test.each([
  ['stands alone', '# BEGIN ocpgw\n'],
  ['is doubled', '# BEGIN ocpgw\n# END ocpgw\n# BEGIN ocpgw\n# END ocpgw\n'],
])('a marker %s', async (fault, text) => {
  await append({ '/etc/pf.conf': text });
  // A marker is a trace of ours, so apply first asks for the manifest to be rebuilt.
  await expectRefusal('apply --adopt');
  const before = await lab.state('gw1', { mtimes: true });
  expect(await lab.run('apply', '--adopt')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(`gw1:/etc/pf.conf:\\d+: the marker .* ${fault}`),
  });
  expect(await lab.state('gw1', { mtimes: true })).toEqual(before);
});

test('clashes with pf, relayd, unbound and unwind are all told in one run', async () => {
  await loadedPf('match out on igc1 from 198.51.100.0/24 nat-to (igc1)\n');
  await during('mkdir /var/unbound/etc/zones', 'rmdir /var/unbound/etc/zones');
  await append({
    '/etc/relayd.conf': 'interval 40\ninclude "/etc/web.conf"\n',
    '/etc/web.conf': `table <web> { 192.0.2.81, 192.0.2.82 parent 1 }
redirect "web" {
	listen on 192.0.2.1 port 8080
	listen on 192.0.2.75 port 80
	forward to <web> check tcp
}
redirect "ocp-api" {
	listen on 192.0.2.1 port 8443
	forward to <web> check tcp
}
`,
    '/var/unbound/etc/unbound.conf': 'include: "/var/unbound/etc/zones/*.conf"\n',
    '/var/unbound/etc/zones/ocp.conf':
      'forward-zone:\n\tname: "apps.ocp.example.com"\n\tforward-addr: 192.0.2.50\n',
    '/etc/rc.conf.local': 'unbound_flags=-c /etc/dns.conf\nunwind_flags=\n',
  });
  await expectRefusal(
    /gw1:\/etc\/pf.conf:\d+: "igc1" comes to stand for .* nat-to would rotate/,
    'gw1:/etc/relayd.conf:1: with this interval',
    'gw1:/etc/web.conf:1: table <web> uses "parent"',
    'gw1:/etc/web.conf:2: your redirect web listens on 192.0.2.75 port 80',
    'gw1:/etc/web.conf:7: your redirect has the name ocp-api',
    'gw1:/var/unbound/etc/zones/ocp.conf:2: your forward-zone',
    /gw1:\/etc\/rc.conf.local:\d+: unbound reads \/etc\/dns.conf/,
    /gw1:\/etc\/rc.conf.local:\d+: unwind takes port 53/,
  );
});

test('too little disk', async () => {
  onTestFinished(() => lab.freeDisk('gw1'));
  await lab.fillDisk('gw1');
  await expectRefusal(/free|space/);
});

test('a relayd started by hand is not doubled', async () => {
  await append({
    '/etc/relayd.conf':
      'interval 1\ntable <web> { 192.0.2.81 }\nredirect web {\n\tlisten on 192.0.2.1 port 80\n\tforward to <web> check tcp\n}\n',
  });
  await during('relayd', 'pkill -x relayd');
  await expect.poll(() => gw('pfctl -a relayd/web -sr'), { timeout: 30_000 }).toContain('rdr-to');
  const before = await gw('pgrep -x relayd');
  await expectRefusal('gw1: relayd was started by hand');
  expect(await gw('pgrep -x relayd')).toBe(before);
});
