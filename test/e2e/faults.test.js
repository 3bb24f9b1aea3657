import { sample } from '../faults/sample.js';

sample('first apply', false, ['the gateway reboots', 'the disk fills']);
sample('change', false, ['the controller is killed', 'the link goes silent']);
sample('rollback', false, ['the command fails', 'the connection resets']);
