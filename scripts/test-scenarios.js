// npm run test:scenarios [-- VITEST ARGUMENTS]
import { TEST_PACKAGES } from './packages.js';
import { requireLab } from './prepare.js';
import { vitest } from './vitest.js';

requireLab(TEST_PACKAGES);
await vitest('--config', 'test/scenarios/vitest.config.js');
