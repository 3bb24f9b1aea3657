// Playbooks that lock the operator out, and what must come of them on every transport.
import { expect } from 'vitest';
import { until } from '../lab/harness.js';

const BLOCK_SSH = `tasks:
  - name: Block SSH
    notify: Load pf.conf
    block:
      path: /etc/pf.conf
      marker: oops
      content: block in quick proto tcp to port 22
`;
const CUT_STATES = `  - name: Cut the open sessions too
    command:
      run: pfctl -f /etc/pf.conf; pfctl -F states
      unless: 'false'
      undo: pfctl -sr >/dev/null
`;

// A lockout that catches ssh after it has connected would leave it waiting for ever.
const sshWorks = async (lab) =>
  (await lab.on('operator', 'timeout 4 ssh -F /dev/null -o ConnectTimeout=1 admin@192.0.2.1 true')).status ===
  0;

async function writeRole(lab, tasks) {
  await lab.sh('operator', 'mkdir -p roles/mine; echo "roles: [pf, mine]" >site.yaml');
  await lab.sh('operator', 'cat >roles/mine/tasks.yaml', { input: tasks });
}

/** Returns what the run printed on stderr. */
export async function expectRollbackOverOldConnection(lab, ...flags) {
  await writeRole(lab, BLOCK_SSH);
  const { status, stderr } = await lab.run('apply', '--playbook', 'site.yaml', ...flags);
  expect(stderr).toContain('a new SSH connection does not get in');
  expect(status).toBe(3);
  expect(await sshWorks(lab)).toBe(true);
  return stderr;
}

export async function expectRollbackByGateway(lab) {
  await writeRole(lab, BLOCK_SSH.replace(/block in.*/, 'block drop quick proto tcp') + CUT_STATES);
  const run = lab.spawn('apply', '--playbook', 'site.yaml', '--revert-after', '8');
  let lockedOut;
  await until(async () => {
    lockedOut = Date.now();
    expect(await sshWorks(lab)).toBe(false);
  }, 30);
  await run.kill('SIGKILL');
  await until(async () => expect(await sshWorks(lab)).toBe(true), 30);
  expect(Date.now() - lockedOut).toBeLessThan(18_000);
  expect(await lab.read('gw1', '/var/db/ocpgw/log')).toContain('not confirmed in time');
}
