import { expect, onTestFinished, test } from 'vitest';
import { succeed } from '../e2e/serving.js';
import { startLab } from '../lab/harness.js';

test.for(['built-in', 'system', 'master'])(
  'a gateway that allows one session a connection is served: %s',
  async (ssh) => {
    const lab = await startLab();
    onTestFinished(lab.stop);
    if (ssh === 'system') await lab.useSystemSsh();
    await lab.sh('gw1', 'echo MaxSessions 1 >>/etc/ssh/sshd_config; rcctl restart sshd');
    if (ssh === 'master') {
      await lab.write('operator', '../.ssh/config', 'ControlPath ~/.ssh/%C\n');
      await lab.sh('operator', 'ssh -MNf admin@192.0.2.1 >/dev/null 2>&1');
    }
    await succeed(lab, 'apply');
    expect(await succeed(lab, 'apply')).toContain('Nothing to do.');
  },
);
