import type { Problem } from '../../lib/errors.ts';
import { running, startedByHand } from '../../openbsd/processes.ts';
import type { FeatureContext } from '../context.ts';
import { checkDaemon } from '../daemon.ts';
import { checkDormant } from '../dormant.ts';
import { when } from '../status.ts';
import { hasTimeSource, listeners, NTPD_CONF } from './conf.ts';

export const ntpdFacts = [running('ntpd'), startedByHand('ntpd'), running('chronyd')];

export function checkNtpd(context: FeatureContext): Problem[] {
  const { topology, owner, facts } = context;
  const { name } = topology.gateway;
  if (facts.get(running('chronyd'))) {
    return [
      {
        place: name,
        cause: 'chronyd keeps the time here, and ntpd would pull at the same clock',
        fix: 'take "ntp" out of the inventory and have chronyd serve the nodes, or stop and disable chronyd',
      },
    ];
  }
  const unusable = checkDaemon(context, 'ntpd', 'f', NTPD_CONF);
  if (unusable.length > 0) return unusable;
  return [
    ...checkDormant(context, 'ntpd', listeners),
    ...when(!hasTimeSource(owner), {
      place: `${name}:${NTPD_CONF}`,
      cause:
        'ntpd has no server and no sensor, so it would never be synchronised, and the nodes would ignore it',
      fix: 'add a line such as "servers pool.ntp.org"',
    }),
  ];
}
