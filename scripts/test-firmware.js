// npm run test:firmware [-- VITEST ARGUMENTS]
import { LAB_PACKAGES } from './packages.js';
import { requireLab } from './prepare.js';
import { vitest } from './vitest.js';

requireLab([...LAB_PACKAGES, 'ipxe-qemu', 'ovmf', 'qemu-system-x86', 'seabios']);
await vitest('--config', 'test/firmware/vitest.config.js');
