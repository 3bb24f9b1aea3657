// npm test [-- VITEST ARGUMENTS]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { ROOT, run, TEST_PACKAGES } from './packages.js';
import { prepareLab } from './prepare.js';

const obstacle = prepareLab(TEST_PACKAGES);
run(process.execPath, 'scripts/build.js');

const args = ['run', ...(obstacle ? ['--project', 'unit'] : []), ...process.argv.slice(2)];
const vitest = spawn(process.execPath, ['node_modules/vitest/vitest.mjs', ...args], {
  cwd: ROOT,
  stdio: 'inherit',
});
const [status] = await once(vitest, 'exit');
process.exitCode = status ?? 1;

if (obstacle) {
  console.error(`\nSKIPPED: every end-to-end test (test/e2e), because ${obstacle}.`);
  if (process.env.CI === 'true') {
    console.error('Under CI=true that is a failure.');
    process.exitCode = 1;
  }
}
