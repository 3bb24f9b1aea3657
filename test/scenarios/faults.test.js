import { sample } from '../faults/sample.js';

sample(
  'change',
  false,
  ['the connection resets', 'the gateway reboots', 'SIGTERM', 'the output pipe closes'],
  {
    systemSsh: true,
  },
);
sample('first apply', false, ['the command fails', 'the gateway reboots', 'SIGINT'], { inRestore: true });
