import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';

/** Gives this test a HOME of its own, with these files in ~/.ssh. Returns the path of ~/.ssh. */
export function sshDirectory(files = {}) {
  const home = mkdtempSync(join(tmpdir(), 'ocpgw-home-'));
  vi.stubEnv('HOME', home);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true });
  });
  const directory = join(home, '.ssh');
  mkdirSync(directory);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), text.replaceAll('$SSH', directory), { mode: 0o600 });
  }
  return directory;
}
