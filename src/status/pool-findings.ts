// When a member that is down is a fault. Before and during an installation most are, and rightly.
import type { Cluster } from '../inventory/schema.ts';
import { when } from './findings.ts';
import { endpoint, healthy, type MemberHealth, type PoolHealth } from './health.ts';
import type { Phase } from './phase.ts';
import type { Findings } from './types.ts';

/** OpenShift runs this many routers by default, however many nodes could take one. */
const ROUTERS = 2;

const reasons = (members: MemberHealth[]) => members.map(({ name, why }) => `${name}: ${why}`).join('\n');

export function poolFindings(pool: PoolHealth, cluster?: Cluster, phase?: Phase): Partial<Findings> {
  const { name, address, port, kind, members } = pool;
  const place = `${name} (${endpoint(address, port)})`;
  if (members.length > 0 && members.every(({ drained }) => drained))
    return {
      warnings: [{ place, cause: 'every member is drained', fix: 'run "ocpgw-provision undrain NODE"' }],
    };
  if (!pool.frontend || members.some(({ state }) => state === 'unknown')) return {};

  const down = members.filter(({ state, name }) => state === 'down' && name !== 'bootstrap');
  const routers = kind === 'ingress' && [cluster?.ingressVip, cluster?.ingressVip6].includes(address);
  const controlPlane = kind === 'api' || (kind === 'machine-config' && port === 22623);
  const installed = phase === 'serving' || phase === 'api-down';
  const up = healthy(pool).length;

  if (up === 0) {
    const problem = [{ place, cause: 'no member is healthy', detail: reasons(down) }];
    if (down.some(({ wasUp }) => wasUp) || (installed && (routers || controlPlane)))
      return { faults: problem };
    return installed || !cluster?.loadBalancer ? { warnings: problem } : {};
  }
  if (routers) {
    // A drained node may be where one of the routers runs.
    const expected = Math.min(ROUTERS, members.length) - (members.length - up - down.length);
    const cause = `${up} of ${ROUTERS} routers is ready`;
    return {
      faults: when(installed && up < expected && !pool.follows, { place, cause, detail: reasons(down) }),
    };
  }
  const lost = down.map(({ name, why }) => ({ place, cause: `${name} is down: ${why}` }));
  if (controlPlane) return installed ? { faults: lost } : {};
  // Of a cluster's nodes, only some may run a service's pods or a shard's routers.
  return cluster ? {} : { warnings: lost };
}
