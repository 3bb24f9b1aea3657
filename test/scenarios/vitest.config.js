import { defineConfig } from 'vitest/config';
import { labTests } from '../../vitest.config.js';

export default defineConfig({ test: labTests('scenarios') });
