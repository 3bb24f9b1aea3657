// The owner edits a file, or presses Ctrl-C, while a run is under way.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { installTraps, setTrap } from '../faults/trap.js';
import { startLab, until } from '../lab/harness.js';

const RULE = 'block in quick from 198.51.100.99';
const BLOCK_SSH = `tasks:
  - name: Block SSH
    notify: Load pf.conf
    block:
      path: /etc/pf.conf
      marker: oops
      content: block return in quick proto tcp to port 22
  - name: Enable a daemon
    service:
      name: unwind
handlers:
  - name: Load pf.conf
    pf:
      file: /etc/pf.conf
`;
const NOTE = `tasks:
  - name: Leave a note
    block:
      path: /etc/notes
      content: NOTE
`;

let lab;
let stock;
const rules = () => lab.sh('gw1', 'pfctl -sr');
const pfConf = () => lab.read('gw1', '/etc/pf.conf');

async function startRole(tasks) {
  await lab.sh('operator', 'mkdir -p roles/mine; echo "roles: [mine]" >site.yaml');
  await lab.sh('operator', 'cat >roles/mine/tasks.yaml', { input: tasks });
  return lab.spawn('apply', '--playbook', 'site.yaml');
}

/** Locks SSH out, and has the owner run `edit` once that is loaded. */
async function lockOutAnd(edit, meanwhile = () => {}) {
  onTestFinished(() => lab.sh('gw1', 'cat >/etc/pf.conf; pfctl -f /etc/pf.conf', { input: stock }));
  const trap = await setTrap(lab, 'gw1', 'step 5');
  const run = await startRole(BLOCK_SSH);
  await trap.sprung();
  expect(await rules()).toContain('port = 22');
  await lab.sh('gw1', edit);
  await meanwhile(trap, run);
  await trap.release();
  const { status, stderr } = await run.done;
  expect(status, stderr).toBe(3);
  expect(await rules()).not.toContain('port = 22');
  return stderr;
}

beforeAll(async () => {
  lab = await startLab();
  stock = await pfConf();
  await installTraps(lab);
});
afterAll(() => lab?.stop());

test('an edit made after the snapshot stops the run, and stays in the file and in pf', async () => {
  onTestFinished(() => lab.sh('gw1', 'cat >/etc/pf.conf; pfctl -f /etc/pf.conf', { input: stock }));
  const trap = await setTrap(lab, 'gw1', 'arm');
  const run = lab.spawn('apply');
  await trap.sprung();
  await lab.sh('gw1', `echo '${RULE}' >>/etc/pf.conf; pfctl -f /etc/pf.conf`);
  const loaded = await rules();
  await trap.release();
  const stderr = expect.stringContaining('gw1:/etc/pf.conf: was edited during this run');
  expect(await run.done).toMatchObject({ status: 3, stderr });
  expect([await pfConf(), await rules()]).toEqual([`${stock}${RULE}\n`, loaded]);
});

test('an edit made before the snapshot is a refusal', async () => {
  onTestFinished(() => lab.sh('gw1', 'cat >/etc/pf.conf', { input: stock }));
  const trap = await setTrap(lab, 'gw1', 'validate /etc/pf.conf');
  const run = lab.spawn('apply');
  await trap.sprung();
  await lab.sh('gw1', 'echo "# mine" >>/etc/pf.conf');
  await trap.release();
  const stderr = expect.stringContaining('gw1:/etc/pf.conf: was edited during this run');
  expect(await run.done).toMatchObject({ status: 1, stderr });
});

test('a restore on a full disk undoes a lockout, and leaves the edits', async () => {
  onTestFinished(() => lab.freeDisk('gw1'));
  const edit = `echo '${RULE}' >>/etc/pf.conf; pfctl -f /etc/pf.conf; echo ntpd_flags=NO >>/etc/rc.conf.local`;
  const told = await lockOutAnd(edit, () => lab.fillDisk('gw1'));
  expect(told).toContain('/etc/pf.conf had been edited, so only our lines were taken back');
  expect(await pfConf()).toBe(`${stock}${RULE}\n`);
  expect(await rules()).toContain('198.51.100.99');
  const settings = await lab.read('gw1', '/etc/rc.conf.local');
  expect(settings).toContain('ntpd_flags=NO');
  expect(settings).not.toContain('unwind');
});

test('a restore leaves an edit that was not loaded in the file, and out of pf', async () => {
  await lockOutAnd(`echo '${RULE}' >>/etc/pf.conf`);
  expect(await pfConf()).toBe(`${stock}${RULE}\n`);
  expect(await rules()).not.toContain('198.51.100.99');
});

test('a restore puts back the whole of a pf.conf that would not load, and names the copy', async () => {
  const told = await lockOutAnd('echo "pass nonsense" >>/etc/pf.conf');
  expect(await pfConf()).toBe(stock);
  expect(await lab.read('gw1', /the edited file is kept as (\S+)/.exec(told)[1])).toContain('pass nonsense');
});

test('a boot takes back our block alone, and says so on the console', async () => {
  const trap = await setTrap(lab, 'gw1', 'step 2');
  const run = await startRole(NOTE);
  await trap.sprung();
  await run.kill('SIGSTOP');
  await lab.sh('gw1', 'echo mine >>/etc/notes');
  await lab.reboot('gw1');
  await run.kill('SIGKILL');
  expect(await lab.read('gw1', '/etc/notes')).toBe('mine\n');
  expect(await lab.console('gw1')).toContain('/etc/notes had been edited');
});

test.each([
  ['confirm', ['SIGINT'], 0],
  ['confirmed', ['SIGTERM'], 0],
  ['confirmed', ['SIGINT', 'SIGHUP'], 4],
  ['step 1', ['SIGINT', 'SIGHUP'], 130],
])('at the point "%s", %j ends the command with %i', async (point, signals, status) => {
  const note = `${point} ${signals.join()}`;
  const trap = await setTrap(lab, 'gw1', point);
  const run = await startRole(NOTE.replace('NOTE', note));
  await trap.sprung();
  for (const signal of signals) await run.kill(signal);
  if (signals.length > 1) await run.done;
  await trap.release();
  expect((await run.done).status).toBe(status);
  await until(() => lab.sh('gw1', '[ ! -e /var/db/ocpgw/pending ]'));
  expect((await lab.read('gw1', '/etc/notes')).includes(note)).toBe(status !== 130);
});

test('no signal after the confirmation changes the exit status', async () => {
  const run = await startRole(NOTE);
  await new Promise((resolve) => run.on('stdout', () => run.stdout.includes('ok=') && resolve()));
  for (const signal of ['SIGINT', 'SIGINT', 'SIGTERM', 'SIGHUP']) await run.kill(signal).catch(() => {});
  expect(await run.done).toMatchObject({ status: 0, stdout: expect.stringContaining('Applied as run') });
});
