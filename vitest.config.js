import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const TESTS = '**/*.test.{js,ts}';

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: [`test/${TESTS}`],
          exclude: ['test/{e2e,cluster,faults}/**'],
          testTimeout: 30_000,
          maxWorkers: availableParallelism(),
        },
      },
      {
        test: {
          name: 'e2e',
          include: [`test/e2e/${TESTS}`],
          globalSetup: 'test/e2e/setup.js',
          testTimeout: 180_000,
          hookTimeout: 120_000,
          // A lab mostly waits, for health checks and elections.
          maxWorkers: Number(process.env.LABS ?? Math.min(2 * availableParallelism(), 12)),
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
