// The firewall: our two anchors, and the owner's rules between them.
import { isLoopback } from '../../lib/address.ts';
import { loadedRules, pfEnabled, skippedInterfaces } from '../../openbsd/pfctl.ts';
import type { Feature } from '../feature.ts';
import { APPLY, type Findings, type GatewayStatus, when } from '../status.ts';
import { accessEffects } from './access.ts';
import { adoptedPassWarnings, handMadePf } from './checks/hand-made.ts';
import { checkPf } from './checks/index.ts';
import { checkSubnets, subnetRoutes } from './checks/subnets.ts';
import { pfWarnings } from './checks/warnings.ts';
import { PF_CONF, pfConf, pfFiles } from './conf.ts';
import { drillState, LIFT_BY_HAND } from './cut.ts';
import { pfExpansion } from './expansion.ts';
import { ownersPf, type OwnersPf, stockPf } from './owner.ts';
import { pfVariables } from './variables/index.ts';

const hold = loadedRules('ocpgw/hold');

function findings({ name: place, daemons, pendingRun, hold, drill }: GatewayStatus): Findings {
  return {
    faults: [
      ...when(daemons.pf === false, { place, cause: 'pf is disabled', fix: 'run "pfctl -e" there' }),
      ...when(hold && !pendingRun, {
        place,
        cause: 'the hold is still loaded, so pf goes by old health checks',
        fix: APPLY,
      }),
      ...when(drill && !drill.timed, {
        place,
        cause: `a drill has left ${drill?.node} cut off, and its timer is gone`,
        fix: `run "${LIFT_BY_HAND}" there`,
      }),
    ],
    warnings: when(drill?.timed, { place, cause: `a drill has cut ${drill?.node} off; it ends by itself` }),
  };
}

export const pf: Feature<OwnersPf> = {
  name: 'pf',
  files: pfFiles,
  facts: [pfEnabled, pfExpansion, skippedInterfaces],
  factsFor: subnetRoutes,
  survey: ownersPf,
  stock: stockPf,
  relies: (owner) => ({
    forwarding: pfConf(owner).rules.some(({ natTo, rdrTo }) => natTo.length > 0 || !rdrTo.every(isLoopback)),
  }),
  handMade: handMadePf,
  adoptionWarnings: adoptedPassWarnings,
  refusals: (context) => [...checkPf(context), ...checkSubnets(context)],
  warnings: pfWarnings,
  blockedPorts: ({ blockedPorts = [] }) => blockedPorts,
  variables: ({ inventory, topology }, owners, { openings }) => ({
    pf: pfVariables(inventory, topology, owners, openings),
  }),
  traces: { role: 'pf', shared: [PF_CONF], main: '/etc/ocpgw/pf.conf', others: ['/etc/ocpgw/pf-last.conf'] },
  effects: accessEffects,
  statusFacts: [pfEnabled, hold, drillState],
  status: ({ facts }) => ({
    daemons: { pf: facts.get(pfEnabled) },
    hold: facts.get(hold).length > 0,
    drill: facts.get(drillState),
  }),
  findings,
};
