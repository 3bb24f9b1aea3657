// npm run test:faults [-- --scenario PATTERN] [--only PATTERN] [--every N] [--record FILE]
import { requireLab } from './prepare.js';

requireLab();
await import('../test/faults/all.js');
