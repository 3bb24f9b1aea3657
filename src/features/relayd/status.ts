import { X509Certificate } from 'node:crypto';
import { Session } from '../../engine/plan/session.ts';
import type { Topology } from '../../inventory/topology/types.ts';
import { APPLY, type Certificate, type Findings, type GatewayStatus, when } from '../status.ts';
import { poolHealth } from './health.ts';
import { poolsThatServed } from './served-pools.ts';

/** A chain ends with its first certificate; a bundle of authorities lasts as long as any of them. */
function certificatesIn(secrets: Record<string, string>): Certificate[] {
  return Object.entries(secrets).flatMap(([name, pem]) => {
    const [, service, kind] = /^tls-(.+)-(certificate|ca)$/.exec(name) ?? [];
    if (!service) return [];
    const ends = pem.split(/(?=-----BEGIN )/).map((one) => Date.parse(new X509Certificate(one).validTo));
    const expires = new Date(kind === 'ca' ? Math.max(...ends) : ends[0]!).toISOString();
    return { service, kind: kind as Certificate['kind'], expires };
  });
}

export function relaydStatus({ facts, state }: Session, topology: Topology): Partial<GatewayStatus> {
  return {
    pools: poolHealth(topology.pools, facts, facts.get(poolsThatServed)),
    certificates: certificatesIn(state.secrets),
  };
}

export function relaydFindings({ name: place, daemons, pools }: GatewayStatus): Findings {
  const unserved = pools.filter(
    ({ frontend, members }) => !frontend && members.some(({ drained }) => !drained),
  );
  const disabled = pools.flatMap(({ name, members }) =>
    members.filter(({ state }) => state === 'disabled').map((member) => `${member.name} in ${name}`),
  );
  return {
    faults: when(daemons.relayd && unserved.length, {
      place,
      cause: `relayd does not serve ${unserved.map(({ name }) => name).join(', ')}`,
      fix: `${APPLY}; what was disabled with relayctl, enable with it`,
    }),
    warnings: when(disabled.length, {
      place,
      cause: `disabled with relayctl, until relayd restarts: ${disabled.join(', ')}`,
      fix: '"ocpgw-provision drain" lasts',
    }),
  };
}
