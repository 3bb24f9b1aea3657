import { defineConfig } from 'vitest/config';

export default defineConfig({ test: { include: ['test/package/*.test.js'], hookTimeout: 120_000 } });
