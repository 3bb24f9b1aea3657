// npm run test:faults [-- --scenario PATTERN] [--only PATTERN] [--every N]
import { requireLab } from './prepare.js';

requireLab();
await import('../test/faults/all.js');
