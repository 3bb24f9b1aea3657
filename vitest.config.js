import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

const TESTS = '**/*.test.{js,ts}';

/** vitest takes a small file for a quick one. These are neither, and must not be left for last. */
const SLOW = /\/(pair-faults|faults|pair|round-trips|apply-health)\.test\.js$/;

class SlowFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => (SLOW.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export const labTests = (name) => ({
  name,
  include: [`test/${name}/${TESTS}`],
  globalSetup: 'test/e2e/setup.js',
  testTimeout: 180_000,
  hookTimeout: 120_000,
  // A lab mostly waits, for health checks and elections.
  maxWorkers: Number(process.env.LABS ?? Math.min(2 * availableParallelism(), 12)),
});

export default defineConfig({
  test: {
    sequence: { sequencer: SlowFirst },
    projects: [
      {
        test: {
          name: 'unit',
          include: [`test/${TESTS}`],
          exclude: ['test/{e2e,cluster,firmware,package,scenarios}/**'],
          testTimeout: 30_000,
          maxWorkers: availableParallelism(),
        },
      },
      { test: { ...labTests('e2e'), sequence: { groupOrder: 1 } } },
    ],
  },
});
