// npm run test:faults [-- --scenario PATTERN] [--only PATTERN] [--part PATTERN] [--record FILE]
import { requireLab } from './prepare.js';

requireLab();
await import('../test/faults/all.js');
