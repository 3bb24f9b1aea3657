import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { ROOT } from './packages.js';

/** Runs vitest with these arguments and the script's own, and takes its exit status. */
export async function vitest(...args) {
  const command = ['node_modules/vitest/vitest.mjs', 'run', ...args, ...process.argv.slice(2)];
  const [status] = await once(spawn(process.execPath, command, { cwd: ROOT, stdio: 'inherit' }), 'exit');
  process.exitCode = status ?? 1;
}
