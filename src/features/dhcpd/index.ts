// Reservations for the nodes, beside the owner's dhcpd, which must not hand out the cluster's addresses.
import type { Topology } from '../../inventory/topology/types.ts';
import { running, startedByHand } from '../../openbsd/processes.ts';
import type { Feature } from '../feature.ts';
import { checkDhcpd, dhcpdFacts, dhcpdWarnings } from './checks.ts';
import { dhcpdFiles } from './conf.ts';
import { reservationEffects } from './effects.ts';
import { DHCPD_CONF } from './flags.ts';
import { dhcpdInterfaces } from './interfaces.ts';
import { dhcpdReliances } from './reliances.ts';
import { checkReservations, handMadeHosts } from './reservations.ts';
import { acknowledgements, describeReservations, reservationStatus } from './status.ts';
import { dhcpdVariables, ownersDhcpd, type OwnersDhcpd, servedGroups } from './variables.ts';
import { clauses, verifyReservations } from './verify.ts';
import { reservationWarnings } from './warnings.ts';

const runsDaemon = (topology: Topology) => servedGroups(topology).length > 0;

export const dhcpd: Feature<OwnersDhcpd> = {
  name: 'dhcpd',
  runsDaemon,
  files: dhcpdFiles,
  factsFor: (topology) => (runsDaemon(topology) ? [running('dhcpd'), startedByHand('dhcpd')] : []),
  laterFacts: (_, owner) => dhcpdFacts(owner),
  survey: ownersDhcpd,
  stock: { subnets: [], listening: [] },
  relies: dhcpdReliances,
  handMade: handMadeHosts,
  refusals: (context) => [...checkDhcpd(context), ...checkReservations(context)],
  warnings: (context) => [...dhcpdWarnings(context), ...reservationWarnings(context)],
  variables: ({ topology }, owners) => ({ dhcpd: dhcpdVariables(topology, owners) }),
  modules: { dhcpd: dhcpdInterfaces },
  traces: { role: 'dhcpd', shared: [DHCPD_CONF] },
  effects: reservationEffects,
  statusFacts: [acknowledgements],
  status: ({ facts }, { topology }) => reservationStatus(topology, facts.get(acknowledgements)),
  describe: describeReservations,
  clauses,
  verify: verifyReservations,
};
