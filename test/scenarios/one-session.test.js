import { expect, onTestFinished, test } from 'vitest';
import { succeed } from '../e2e/serving.js';
import { startLab } from '../lab/harness.js';
import { LAB } from '../lab/layout.js';

// A run asks a master for two sessions at once. This lets the later one get the only place.
const OVERTAKEN_SSH = `#!/bin/sh
case "$*" in *" gateway "*) mkdir overtaken 2>/dev/null && sleep 0.5 ;; esac
PATH=\${PATH#${LAB}/bin:}
exec ssh "$@"
`;

test.for([
  ['built-in', 'using the built-in client'],
  ['system', "using the system's ssh, as ssh_config sets"],
  ['master', 'a ControlMaster is alive'],
])('a gateway that allows one session a connection is served: %s', async ([ssh, trace]) => {
  const lab = await startLab();
  onTestFinished(lab.stop);
  if (ssh === 'system') await lab.useSystemSsh();
  await lab.sh('gw1', 'echo MaxSessions 1 >>/etc/ssh/sshd_config; rcctl restart sshd');
  if (ssh === 'master') {
    await lab.write('operator', '../.ssh/config', 'ControlPath ~/.ssh/%C\n');
    await lab.sh('operator', 'ssh -MNf admin@192.0.2.1 >/dev/null 2>&1');
  }
  await lab.write('operator', `${LAB}/bin/ssh`, OVERTAKEN_SSH, 0o755);
  await succeed(lab, 'apply');
  await lab.sh('operator', 'rm -rf overtaken');
  const { status, stdout, stderr } = await lab.run('apply', '--verbose');
  expect(status, stderr).toBe(0);
  expect(stdout).toContain('Nothing to do.');
  expect(stderr).toContain(trace);
});
