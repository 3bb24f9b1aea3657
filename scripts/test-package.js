// npm run test:package [-- VITEST ARGUMENTS]
import { requireLab } from './prepare.js';
import { vitest } from './vitest.js';

requireLab();
await vitest('--config', 'test/package/vitest.config.js');
