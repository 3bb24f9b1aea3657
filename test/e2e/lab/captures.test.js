// Replays what an OpenBSD kernel printed against the stand-ins.
import { readFileSync } from 'node:fs';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { startLab } from '../../lab/harness.js';
import { RELAYD_CONF } from './by-hand.js';

let lab;
beforeEach(async () => (lab = await startLab()));
afterEach(() => lab.stop());

/** Masks what differs between any two machines. */
const general = (text) =>
  text
    .replace(/index \d+|scopeid 0x\w+/g, 'index')
    .replace(/^\tinet6 (fe80::\S+%igc|2001).*\n/gm, '')
    .replace(/^ +\d+ +0 +\d+ $/gm, 'counters');

function steps(name) {
  const text = readFileSync(new URL(`../../fixtures/captures/${name}.txt`, import.meta.url), 'utf8')
    .replaceAll('vio', 'igc')
    .replaceAll('SecBSD', 'OpenBSD');
  const found = text.matchAll(/^\$ ([^\n]*)\n(.*?)(?:--- stderr\n(.*?))?--- exit (\d+)$/gms);
  return [...found].map(([, command, stdout, stderr = '', status]) => ({
    command,
    stdout,
    stderr,
    status: Number(status),
  }));
}

async function replay(name, { skip = /^$/, as = (command) => ['gw1', command] } = {}) {
  const chosen = steps(name).filter(({ command }) => !skip.test(command));
  expect(chosen).not.toEqual([]);
  for (const { command, ...expected } of chosen) {
    const actual = await lab.on(...as(command));
    expect({ ...actual, stdout: general(actual.stdout) }, `${name}: ${command}`).toEqual({
      ...expected,
      stdout: general(expected.stdout),
    });
  }
}

const ALIASES = 'inet alias 192.0.2.70 255.255.255.255\ninet alias 192.0.2.75 255.255.255.255\n';
const addAliases = () => lab.sh('gw1', 'for n in 70 75; do ifconfig igc1 inet alias 192.0.2.$n/32; done');
const block = (text, name) => general(text).match(new RegExp(`^${name}:.*\\n(\\t.*\\n)*`, 'm'))[0];

async function expectBlocks(capture, names) {
  const [{ command, stdout }] = steps(capture);
  const actual = await lab.sh('gw1', command);
  for (const name of names) expect(block(actual, name), capture).toBe(block(stdout, name));
}

test('ifconfig and netstart on ports', async () => {
  await addAliases();
  await expectBlocks('ifconfig-A.aliases', ['lo0', 'igc1', 'igc2', 'enc0']);
  await expectBlocks('ifconfig-a.aliases-hidden', ['igc1']);
  await replay('ifconfig-alias-verbs', { skip: /grep/ });
  await replay('ifconfig.vlan');

  await lab.write('gw1', '/etc/hostname.vether0', steps('netstart.alias-forms')[0].stdout.trimEnd(), 0o640);
  await replay('netstart.alias-forms');

  await lab.write('gw1', '/etc/hostname.igc1', `inet 192.0.2.1 255.255.255.0\n${ALIASES}`);
  await lab.write('gw1', '/etc/mygate', '198.51.100.50\n');
  await lab.sh('gw1', 'ifconfig igc1 inet alias 192.0.2.80/32; route -qn add 203.0.113.128/25 192.0.2.50');
  await lab.sh('gw1', 'ifconfig igc0 inet delete');
  await replay('netstart.live-interface');
});

test('ifconfig on carp and pfsync', async () => {
  await replay('ifconfig-g-carp.errors');
  await lab.write(
    'gw1',
    '/etc/hostname.carp76',
    'vhid 76 carpdev igc1 pass x\ninet 192.0.2.76 255.255.255.255\n',
    0o640,
  );
  await replay('ifconfig.carp-new');
  await lab.sh('gw1', 'ifconfig carp76 inet alias 192.0.2.77/32');
  await replay('ifconfig.carp-down');

  await lab.sh('gw1', 'for n in 1 70 75; do ifconfig carp$n vhid $n carpdev igc1 192.0.2.$n/32; done');
  await lab.cable('gw1', 'igc1', 'out');
  await expectBlocks('ifconfig-A.carp-parent-link-down', ['carp1', 'carp70']);
  await replay('ifconfig-A.carp-parent-link-down', { skip: /-A/ });
  await lab.cable('gw1', 'igc1', 'in');
  await replay('ifconfig-g-carp');

  await lab.sh(
    'gw1',
    'ifconfig carp70 advskew 100; ifconfig igc2 inet 203.0.113.253/30; ifconfig pfsync0 syncdev igc2 up',
  );
  await expectBlocks('ifconfig-A.carp-backup', ['carp70', 'pfsync0']);
  await replay('ifconfig.pfsync-busy', { skip: /-g carp|netstart/ });
});

test('route, netstat, sysctl, stat and sha256', async () => {
  await addAliases();
  await lab.sh(
    'gw1',
    'route -qn delete default; ifconfig igc3 inet delete; ifconfig igc0 inet 198.51.100.1/24',
  );
  await lab.sh('gw1', 'route -qn add default 198.51.100.50; ping -c 1 192.0.2.71');
  await replay('route-n-get');
  const uncounted = (text) => text.split('\n').map((line) => line.replace(/(?<=^.{44}).{15}/, ''));
  const own = uncounted(steps('netstat-rn-f-inet.aliases')[0].stdout).filter(
    (line) => !/UHLc|^224|^127\//.test(line),
  );
  expect(uncounted(await lab.sh('gw1', 'netstat -rn -f inet')).filter((line) => !/UHLc/.test(line))).toEqual(
    own,
  );

  await lab.uname('gw1', { release: '1.6' });
  await lab.sh('gw1', 'sysctl net.inet.ip.forwarding=1');
  await replay('sysctl');
  await replay('uname-a', { skip: /-a/ });

  await replay('sha256', { skip: /myname/ });
  const [bare, named] = (await lab.sh('gw1', 'sha256 -q /etc/myname; sha256 /etc/myname')).split('\n');
  expect(named).toBe(`SHA256 (/etc/myname) = ${bare}`);
  await lab.sh(
    'gw1',
    'mkdir /etc/ocpgw; install -F -m 0550 -o root -g _relayd /dev/null /etc/ocpgw/check-router',
  );
  await replay('stat-f', { skip: /%m/ });
});

test('rcctl', async () => {
  await lab.write('gw1', '/etc/relayd.conf', RELAYD_CONF, 0o600);
  await replay('rcctl.relayd-disabled');
  const others = steps('rcctl.relayd-enable-start')[2]
    .stdout.split('\n')
    .filter((line) => /=NO/.test(line));
  await lab.write('gw1', '/etc/rc.conf.local', `${others.reverse().join('\n')}\n`);
  await replay('rcctl.relayd-enable-start', { skip: /ls on/ });
  await replay('rcctl.relayd-running');
  await replay('rcctl.relayd-disable-running');
  await lab.write(
    'gw1',
    '/etc/relayd.conf',
    `${RELAYD_CONF}${'\n'.repeat(39 - RELAYD_CONF.split('\n').length)}nonsense here\n`,
  );
  await replay('rcctl.relayd-bad-config', { skip: /-d/ });

  const include = '/var/unbound/etc/ocpgw.conf';
  await lab.write('gw1', include, 'server:\n\tlocal-data: "api.ocp.example.com. A 192.0.2.70"\n');
  await lab.edit('gw1', '/var/unbound/etc/unbound.conf', (text) => `${text}include: "${include}"\n`);
  await lab.on('gw1', 'unbound-anchor');
  await replay('rcctl.unbound', { skip: /unbound-control/ });
  expect(await lab.sh('gw1', 'unbound-control status')).toContain('is running');
  await replay('rcctl.unbound-include-unreadable', { skip: /grep/ });
  await lab.write('gw1', include, 'server:\n\tinterface: 192.0.2.99\n');
  await replay('rcctl.unbound-address-absent', { skip: /grep/ });
});

test('doas over SSH', async () => {
  const as = (command) => ['operator', `ssh admin@gw1 ${command}`];
  await replay('doas.nopass', { as });
  await lab.write('gw1', '/etc/doas.conf', 'permit persist :wheel\n');
  await replay('doas.password-rule', { as, skip: /^doas id/ });
  await lab.write('gw1', '/etc/doas.conf', 'permit nopass root\n');
  await replay('doas.no-rule', { as });
  await lab.write('gw1', '/etc/doas.conf', 'permit nopass admin\n', 0o666);
  await replay('doas.config-writable', { as });
  await lab.sh('gw1', 'rm /etc/doas.conf');
  await replay('doas.no-config', { as });
});
