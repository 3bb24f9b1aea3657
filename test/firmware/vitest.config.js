import { defineConfig } from 'vitest/config';
import { labTests } from '../../vitest.config.js';

export default defineConfig({
  test: { ...labTests('firmware'), testTimeout: 900_000, hookTimeout: 600_000 },
});
