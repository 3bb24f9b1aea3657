import { execSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';

const SSH = execSync('command -v ssh', { encoding: 'utf8' }).trim();
const OWN_FILES = `
Host *
UserKnownHostsFile $SSH/known_hosts
GlobalKnownHostsFile none
IdentityFile $SSH/id_ecdsa
`;

/**
 * Gives this test a directory with these files, in place of ~/.ssh, and returns its path, for which `$SSH` stands.
 * ssh does not go by HOME, so a wrapper in PATH points it at the file `config`.
 */
export function sshDirectory({ config = '', ...others } = {}) {
  const directory = mkdtempSync(join(tmpdir(), 'ocpgw-home-'));
  vi.stubEnv('PATH', `${directory}/bin:${process.env.PATH}`);
  vi.stubEnv('SSH_AUTH_SOCK', undefined);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(directory, { recursive: true });
  });
  const files = {
    config: config + OWN_FILES,
    'bin/ssh': `#!/bin/sh\nexec ${SSH} -F $SSH/config "$@"\n`,
    ...others,
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), text.replaceAll('$SSH', directory), { mode: 0o700 });
  }
  return directory;
}
