import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/cluster/*.test.js'],
    testTimeout: 240_000,
    hookTimeout: 240_000,
    // The tests hold sync to a time, and an API server keeps a core busy.
    fileParallelism: false,
  },
});
