// One gateway's life: as installed, with old configurations left on it, and through a first apply.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startLab, until } from '../lab/harness.js';
import { API, expectClosed, succeed } from './serving.js';

const WAN = '203.0.113.2';
const UNBOUND = '/var/unbound/etc/unbound.conf';
const ROOT_KEY = '/var/unbound/db/root.key';
const fixture = (name) => readFileSync(new URL(`../fixtures/routers/${name}`, import.meta.url), 'utf8');

let lab;
let stock;
beforeAll(async () => {
  lab = await startLab();
  stock = await lab.read('gw1', UNBOUND);
});
afterAll(() => lab?.stop());

async function expectWanClosed() {
  await expectClosed(lab, 'wan-client', WAN, 8080);
  await expectClosed(lab, 'wan-client', WAN, 53);
  const dig = await lab.on('wan-client', `dig +tries=1 +time=1 +short @${WAN} payroll.example.com`);
  expect(dig.stdout).not.toContain('192.0.2.20');
}

const expectNames = async () =>
  expect((await lab.dig('lan-client', 'api.ocp.example.com')).answers).toEqual([API]);

test('old listeners of disabled daemons and a VIP that dhcpd hands out are refused in one run', async () => {
  await lab.write('gw1', '/etc/relayd.conf', fixture('dormant.relayd.conf'), 0o600);
  await lab.write('gw1', UNBOUND, fixture('dormant.unbound.conf'));
  await lab.write(
    'gw1',
    '/etc/lan.conf',
    'subnet 192.0.2.0 netmask 255.255.255.0 {\n\trange 192.0.2.32 192.0.2.70;\n}\n',
  );
  await lab.write('gw1', '/etc/rc.conf.local', 'dhcpd_flags=-c /etc/lan.conf igc1\n');
  const before = await lab.state('gw1');

  const { status, stderr } = await lab.run('apply', '--yes');
  expect(stderr).toContain(`/etc/relayd.conf:5: redirect oldsite: listen on ${WAN} port 8080`);
  expect(stderr).toContain(`${UNBOUND}:3: interface: ${WAN}`);
  expect(stderr).toContain(`gw1:/etc/lan.conf:2: the ocp API VIP ${API} is in the range`);
  expect(status).toBe(1);
  expect(await lab.state('gw1')).toEqual(before);
  await expectWanClosed();
  await lab.sh('gw1', 'rm /etc/relayd.conf /etc/lan.conf /etc/rc.conf.local');
});

test('without a trust anchor, a fault in unbound.conf is still found before anything changes', async () => {
  await lab.write('gw1', UNBOUND, `${stock}server:\n\tlocal-zone: "example.net." nonsense\n`);
  const { status, stderr } = await lab.run('apply', '--yes');
  expect(stderr).toMatch(/unbound.conf:\d+: error/);
  expect(status).toBe(1);
});

test.each([
  ['the stock file', 'include: "/var/unbound/etc/stock.conf"', 0],
  ['a pattern that finds it', 'include-toplevel: /var/unbound/etc/st*.conf', 0],
  ['a missing include in a comment', '# include: "/none"\ninclude: "/var/unbound/etc/stock.conf"', 0],
  [
    'a long block list',
    `server:\n${'# a blocked name\n'.repeat(500_000)}include: /var/unbound/etc/stock.conf`,
    0,
  ],
  ['another fault', 'include: "/var/unbound/etc/stock.conf"\nserver: interface: 127.0.0.1', 1],
  ['an anchor that nothing will make', 'server: auto-trust-anchor-file: "/var/unbound/db/mine.key"', 1],
])('the check before the first start, with %s', async (_, text, status) => {
  const validator = readFileSync(new URL('../../roles/unbound/templates/validate.sh', import.meta.url));
  await lab.write('gw1', '/tmp/validate.sh', validator.toString());
  await lab.write('gw1', '/var/unbound/etc/stock.conf', stock);
  await lab.write('gw1', '/tmp/staged.conf', `${text}\n`);
  expect(await lab.on('gw1', 'timeout 20 sh -e /tmp/validate.sh /tmp/staged.conf')).toMatchObject({ status });
  await lab.sh('gw1', `rm /var/unbound/etc/stock.conf; [ ! -e ${ROOT_KEY} ]`);
});

test("the first apply outwaits an unbound-anchor that is slower than rc.d's timeout and the revert timer", async () => {
  await lab.write('gw1', UNBOUND, stock);
  await lab.write('gw1', '/etc/rc.conf.local', 'unbound_timeout=4\n');
  onTestFinished(await lab.intercept('gw1', 'unbound-anchor', 'sleep $(($(count anchor) == 1 ? 5 : 14))'));
  expect((await lab.on('gw1', 'unbound-checkconf')).stderr).toContain('root.key" does not exist');
  expect((await lab.on('gw1', `rcctl -f start unbound; rm ${ROOT_KEY}`)).stdout).toBe('unbound(timeout)\n');

  await succeed(lab, 'apply', '--yes', '--revert-after', '12');
  await expectNames();
  await until(async () => expect(await lab.get('lan-client', API, 6443)).toHaveProperty('node'));
  await expectWanClosed();
});

test('DNSSEC is kept, and unbound-control works', async () => {
  expect(await lab.read('gw1', UNBOUND)).toContain(stock);
  expect(await lab.sh('lan-client', 'dig @192.0.2.1 . SOA')).toMatch(/flags: qr rd ra ad;/);
  expect(await lab.sh('gw1', 'unbound-control status')).toContain('validator iterator');
});

async function applyReload(mode) {
  await lab.sh('operator', 'mkdir -p roles/mine; echo "roles: [mine]" >site.yaml');
  await lab.write(
    'operator',
    'roles/mine/tasks.yaml',
    `tasks:
  - name: Write my zone
    notify: Reload my zone
    file: { path: /var/unbound/etc/mine.conf, content: 'server:', mode: '${mode}' }
handlers:
  - name: Reload my zone
    service: { name: unbound, action: reload }
`,
  );
  return lab.run('apply', '--yes', '--playbook', 'site.yaml');
}

test('a reload that fails fails the run, although the daemon runs on', async () => {
  const failOnce = '[ "$1" = reload ] && [ "$(count reload)" = 1 ] && { echo "unbound(failed)"; exit 1; }';
  onTestFinished(await lab.intercept('gw1', 'rcctl', failOnce));
  expect(await applyReload('0644')).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('unbound(failed)'),
  });
  await expectNames();
});

test('the restore brings back a daemon that a bad reload killed', async () => {
  await lab.edit('gw1', UNBOUND, (text) => `${text}include: "/var/unbound/etc/mine*.conf"\n`);
  onTestFinished(
    await lab.intercept('gw1', 'rcctl', '[ "$1" = reload ] && { "$REAL" "$@"; sleep 1; exit; }'),
  );
  expect(await applyReload('0600')).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('fatal error'),
  });
  await expectNames();
});

test('an owner who enables the daemons has their old listeners, which answer on the WAN', async () => {
  await succeed(lab, 'destroy', '--yes');
  await lab.write('gw1', '/etc/relayd.conf', fixture('dormant.relayd.conf'), 0o600);
  await lab.write('gw1', UNBOUND, fixture('dormant.unbound.conf'));
  await lab.sh('gw1', 'rcctl enable relayd unbound');
  await succeed(lab, 'apply', '--yes');
  await until(async () => expect(await lab.get('wan-client', WAN, 8080)).toMatchObject({ node: 'worker1' }));
  expect((await lab.dig('wan-client', 'payroll.example.com', { server: WAN })).answers).toEqual([
    '192.0.2.20',
  ]);
});
