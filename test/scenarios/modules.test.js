// The modules for accounts, packages and lines, on one gateway and without the built-in roles.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { startLab, until } from '../lab/harness.js';

const HASH = `$2b$10$${'N'.repeat(53)}`;
const OLD_HASH = `$2b$10$${'O'.repeat(53)}`;
const EVERYTHING = `cd /; cat etc/master.passwd etc/group etc/doas.conf etc/hosts etc/ssh/sshd_config home/admin/.ssh/authorized_keys
ls home var/cron/tabs etc/rc.d; ls etc/labd* etc/rc.conf.local 2>&1 || :; readlink etc/localtime; pkg_info -q; pgrep -f '^labd' || :`;

let lab;
let key;
let stock;

async function run(status, ...args) {
  const result = await lab.run(...args, { env: { HASH } });
  const output = result.stdout + result.stderr;
  expect(result.status, output).toBe(status);
  expect(output).not.toMatch(/\$2b\$/);
  return output;
}

function write(...tasks) {
  const named = tasks.map((task, index) => ({ name: `Task ${index + 1}`, ...task }));
  return lab.write('operator', 'roles/own/tasks.yaml', stringify({ tasks: named }));
}

const everything = () => lab.sh('gw1', EVERYTHING);

beforeAll(async () => {
  lab = await startLab();
  await lab.sh('operator', "mkdir -p roles/own; echo 'roles: [own]' >site.yaml");
  await lab.editInventory((text) => `${text}playbook: site.yaml\nvars:\n  hash: { env: HASH }\n`);
  key = (await lab.read('gw1', '/home/admin/.ssh/authorized_keys')).trim();
  // A package's account stays when the package goes, so it is there from the start.
  await lab.sh(
    'gw1',
    `pkg_add labd; pkg_delete labd; pkg_delete -a; ln -s /usr/share/zoneinfo/UTC /etc/localtime
    printf 'permit nopass :wheel\\n' >/etc/doas.conf
    sed 's|^admin:[*]|admin:${OLD_HASH}|' /etc/master.passwd >/etc/ptmp; pwd_mkdb -p /etc/ptmp`,
  );
  stock = await everything();
});
afterAll(() => lab?.stop());

const site = () => [
  { package: { name: 'labd' } },
  { line: { path: '/etc/labd.conf', line: 'port 9', match: '^port ', validate: 'labd -n "$1"' } },
  { block: { path: '/etc/labd.conf', content: 'debug yes' } },
  { group: { name: 'ops' } },
  { file: { path: '/etc/labd.users', content: 'deploy\n', owner: '_labd', group: 'ops', mode: '0640' } },
  { service: { name: 'labd' } },
  { package: { name: 'bash' } },
  { package: { name: 'vim--no_x11' } },
  {
    user: {
      name: 'deploy',
      groups: ['ops', '_labd'],
      shell: '/usr/local/bin/bash',
      comment: "O'Neil $(id) & co",
      password: '{{hash}}',
    },
  },
  { line: { path: '/home/deploy/.profile', line: 'export EDITOR=vim' } },
  { authorized_key: { user: 'deploy', key } },
  { cron: { name: 'stamp', user: 'deploy', schedule: '@daily', command: 'date +%F' } },
  { user: { name: 'admin', groups: ['ops'], class: 'staff', password: '{{hash}}' } },
  { line: { path: '/etc/ssh/sshd_config', line: 'PermitRootLogin no', match: '^#?PermitRootLogin' } },
  { link: { path: '/etc/localtime', target: '/usr/share/zoneinfo/Europe/Oslo' } },
];

test('a failed run gives everything back, and keeps what the owner did meanwhile', async () => {
  const meanwhile = "echo '# mine' >>/etc/ssh/sshd_config; usermod -c Mine admin; exit 1";
  await write(...site(), { check: { run: meanwhile } });
  expect(await run(3, 'apply', '--yes')).toContain('only our lines were taken back');
  await lab.sh(
    'gw1',
    `grep -q '^admin:.*:Mine:' /etc/master.passwd; usermod -c '' admin
    [ "$(tail -n 1 /etc/ssh/sshd_config)" = '# mine' ]; sed -i '$d' /etc/ssh/sshd_config`,
  );
  expect(await everything()).toBe(stock);
});

test('after a power cut the boot runs every undo, and none harms what its step never reached', async () => {
  const undo = await lab.intercept('gw1', 'groupadd', 'lab reboot gw1');
  await write(...site());
  const { status } = await lab.run('apply', '--yes', '--revert-after', '10', { env: { HASH } });
  expect([3, 4]).toContain(status);
  await until(() => lab.sh('gw1', '[ ! -e /var/db/ocpgw/pending ]'), 60);
  await undo();
  expect(await everything()).toBe(stock);
});

test('a first apply builds each task on those before it, and converges', async () => {
  await write(...site());
  expect(await run(0, 'apply', '--yes')).toContain('an undo of labd-1.0 leaves behind');
  await run(0, 'plan', '--check');
  expect(await lab.sh('operator', 'ssh deploy@192.0.2.1 id -Gn')).toBe('deploy _labd ops\n');
  expect(await lab.sh('gw1', 'rcctl check labd; cat /etc/labd.conf; crontab -u deploy -l')).toBe(
    'labd(ok)\n# labd.conf\nport 9\nlog no\n# BEGIN ocpgw\ndebug yes\n# END ocpgw\n' +
      '# BEGIN ocpgw stamp\n@daily date +\\%F\n# END ocpgw stamp\n',
  );
  expect(await lab.read('gw1', '/etc/master.passwd')).toContain(
    `deploy:${HASH}:1002:1002::0:0:O'Neil $(id) & co:`,
  );
  expect(await lab.read('gw1', '/var/db/ocpgw/manifest.json')).not.toContain('$2b$');
});

test('a removal that fails is restored, with the account as it was', async () => {
  const applied = await everything();
  await write({ check: { run: 'false' } });
  await run(3, 'apply', '--yes');
  // The order of the accounts, and the daemon's process id, are not the same.
  const settled = (text) =>
    text
      .split('\n')
      .filter((line) => !/^\d+$/.test(line))
      .map((line) => line.split(/[:,]/).sort().join())
      .sort();
  expect(settled(await everything())).toEqual(settled(applied));
});

test("removal leaves a user's own files, and a rollback gives the user those again", async () => {
  await lab.sh('gw1', 'touch /home/deploy/notes; chown deploy /home/deploy/notes');
  await write();
  await run(0, 'apply', '--yes');
  expect((await everything()).replace('admin\ndeploy\n', 'admin\n')).toBe(stock);
  await run(0, 'rollback', '--yes');
  expect(await lab.sh('operator', "ssh deploy@192.0.2.1 'stat -f %Su notes'")).toBe('deploy\n');
  await run(0, 'apply', '--yes');
  await lab.sh('gw1', 'rm -r /home/deploy');
  expect(await everything()).toBe(stock);
});

test('a download may outlast the revert timer, and another flavor comes back on removal', async () => {
  await lab.sh('gw1', 'pkg_add vim--gtk3');
  // The timer's deadline is in whole seconds, so this is past it for certain.
  const undo = await lab.intercept('gw1', 'pkg_add', 'sleep 12');
  await write({ package: { name: 'vim--no_x11' } });
  expect(await run(0, 'apply', '--yes', '--revert-after', '10')).toContain(
    'replace package vim-9.1.1265-gtk3',
  );
  await undo();
  await write();
  await run(0, 'apply', '--yes');
  expect(await lab.sh('gw1', 'pkg_info -q vim; pkg_delete vim >/dev/null; pkg_delete -a >/dev/null')).toBe(
    'vim-9.1.1265-gtk3\n',
  );
});

test.each([
  ['key', () => ({ authorized_key: { user: 'admin', key, state: 'absent' } })],
  ['shell', () => ({ user: { name: 'admin', shell: '/sbin/nologin' } })],
  ['group', () => ({ user: { name: 'admin', groups: [], exclusive: true } })],
  ['doas.conf', () => ({ line: { path: '/etc/doas.conf', line: 'permit nopass :wheel', state: 'absent' } })],
])("a task that takes away the operator's %s is reverted", async (_, task) => {
  await write(task());
  await run(3, 'apply', '--yes', '--revert-after', '10');
  await until(async () => expect(await everything()).toBe(stock), 30);
  expect(await lab.sh('operator', 'ssh admin@192.0.2.1 doas id -u')).toBe('0\n');
});
