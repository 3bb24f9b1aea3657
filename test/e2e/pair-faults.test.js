import { sample } from '../faults/sample.js';

sample('change', true, ['the command fails', 'the gateway reboots']);
