// The demotion with which `failover` moves the VIPs away from a gateway.
import type { Change } from '../../engine/modules/module.ts';
import { demoteCommand, demotedFor, FAILOVER, promoteCommand } from '../../openbsd/carp.ts';

export const DEMOTION = 50;

export const failedOver = demotedFor(FAILOVER);

/** For a run that takes the last of our carp interfaces away. */
export const endFailover: Change = {
  summary: 'end the demotion that "failover" left',
  stage: 'last',
  run: promoteCommand(FAILOVER),
  undo: demoteCommand(FAILOVER, DEMOTION),
};
