// The VIPs of a pair, and pfsync.
import { PREEMPT } from '../../openbsd/carp.ts';
import { carpDemotion } from '../../openbsd/ifconfig.ts';
import type { Feature } from '../feature.ts';
import { APPLY, type Findings, type GatewayStatus, when } from '../status.ts';
import { failedOver } from './demotion.ts';
import { leadOf } from './lead.ts';
import { carpVariables } from './variables.ts';

function findings({ name: place, vips, demotion, leads }: GatewayStatus): Findings {
  const idle = vips.filter(({ role }) => role === 'init').map((vip) => vip.interface);
  return {
    faults: when(idle.length, {
      place,
      cause: `${idle.join(', ')} cannot take over: down, or without a link`,
      fix: `see to the cable, then ${APPLY}`,
    }),
    warnings: [
      ...when(leads, {
        place,
        cause: 'was changed without its peer, and keeps the VIPs while it is ahead',
        fix: `${APPLY} on both`,
      }),
      ...when(demotion?.failover, {
        place,
        cause: 'stands aside after a failover',
        fix: '"ocpgw-provision failover --restore" moves the VIPs back',
      }),
      ...when(demotion?.count && !demotion.failover, {
        place,
        cause: `carp is demoted by ${demotion?.count}: a link is down, or pfsync is catching up`,
      }),
    ],
  };
}

export const carp: Feature = {
  name: 'carp',
  relies({ interfaces, sysctl }) {
    const hasCarp = interfaces.some((each) => each.carp);
    return { carp: hasCarp, preempt: hasCarp || sysctl.get(PREEMPT)?.value === '1' };
  },
  variables: ({ inventory, self, members }) => ({ carp: carpVariables(inventory, self, members) }),
  traces: { role: 'carp', main: '/etc/hostname.carp*[0-9]', others: ['/etc/hostname.pfsync0'] },
  statusFacts: [carpDemotion, failedOver],
  status: ({ facts, state }, { inventory }) => ({
    demotion:
      inventory.gateways.length > 1
        ? { count: facts.get(carpDemotion), failover: facts.get(failedOver) }
        : undefined,
    leads: leadOf(state.manifest.tasks) ? true : undefined,
  }),
  findings,
};
