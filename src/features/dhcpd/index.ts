// The owner's dhcpd, which must not hand out the cluster's addresses.
import type { Feature } from '../feature.ts';
import { checkDhcpd, dhcpdFacts, dhcpdWarnings } from './checks.ts';
import { dhcpdFiles } from './conf.ts';

export const dhcpd: Feature = {
  name: 'dhcpd',
  files: dhcpdFiles,
  laterFacts: (_, owner) => dhcpdFacts(owner),
  refusals: checkDhcpd,
  warnings: dhcpdWarnings,
};
