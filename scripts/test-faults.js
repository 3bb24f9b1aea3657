// npm run test:faults [-- --only PATTERN] [--every N]
import { requireLab } from './prepare.js';

requireLab();
await import('../test/faults/all.js');
