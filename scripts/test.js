// npm test [-- VITEST ARGUMENTS]
import { run, TEST_PACKAGES } from './packages.js';
import { prepareLab } from './prepare.js';
import { vitest } from './vitest.js';

const obstacle = prepareLab(TEST_PACKAGES);
run(process.execPath, 'scripts/build.js');

await vitest(...(obstacle ? ['--project', 'unit'] : []));

if (obstacle) {
  console.error(`\nSKIPPED: every end-to-end test (test/e2e), because ${obstacle}.`);
  if (process.env.CI === 'true') {
    console.error('Under CI=true that is a failure.');
    process.exitCode = 1;
  }
}
