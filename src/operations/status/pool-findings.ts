// Decides when a member that is down is a fault. Before and during an installation most members are down.
import { healthy } from '../../features/relayd/health.ts';
import { SERVED_RECORD } from '../../features/relayd/served-pools.ts';
import { type Findings, type PoolHealth, when } from '../../features/status.ts';
import type { Cluster } from '../../inventory/schema.ts';
import type { Phase } from './phase.ts';

/** OpenShift runs this many routers by default, however many nodes could take one. */
const ROUTERS = 2;

export const ALL_LOST = `see to the nodes; if they were only mock nodes, run "rcctl restart relayd; rm ${SERVED_RECORD}" on the gateway`;

/** `cluster` is the one whose nodes are the members, if they are any cluster's. */
export function poolFindings(pool: PoolHealth, cluster?: Cluster, phase?: Phase): Partial<Findings> {
  const { name: place, address, port, kind, members } = pool;
  if (members.length > 0 && members.every(({ drained }) => drained))
    return {
      warnings: [{ place, cause: 'every member is drained', fix: 'run "ocpgw-provision undrain NODE"' }],
    };
  // Ironic moves from the bootstrap host to one node, and need not run at all once the hosts are installed.
  if (kind === 'ironic') return {};
  if (!pool.frontend || members.some(({ state }) => state === 'unknown')) return {};

  const down = members.filter(({ state, name }) => state === 'down' && name !== 'bootstrap');
  const routers = kind === 'ingress' && [cluster?.ingressVip, cluster?.ingressVip6].includes(address);
  const controlPlane = kind === 'api' || (kind === 'machine-config' && port === 22623);
  const installed = phase === 'serving' || phase === 'api-down';
  const up = healthy(pool).length;

  if (up === 0) {
    if (pool.hasServed) {
      const problem = [{ place, cause: 'no member is healthy any more', fix: ALL_LOST }];
      return cluster?.bootstrap && !installed ? { warnings: problem } : { faults: problem };
    }
    const problem = [{ place, cause: 'no member is healthy' }];
    if (installed && (routers || controlPlane)) return { faults: problem };
    return installed || !cluster?.loadBalancer ? { warnings: problem } : {};
  }
  if (routers) {
    // A drained node may be where one of the routers runs.
    const expected = Math.min(ROUTERS, members.length) - (members.length - up - down.length);
    const cause = `only ${up} router is ready, where OpenShift runs ${ROUTERS}`;
    const fix = 'see "oc get pods -n openshift-ingress -o wide"';
    return { faults: when(installed && up < expected, { place, cause, fix }) };
  }
  const lost = down.map(({ name, why }) => ({ place, cause: `${name} is down: ${why}` }));
  if (controlPlane) return installed ? { faults: lost } : {};
  // Of a cluster's nodes, only some may run a service's pods or a shard's routers.
  return cluster ? {} : { warnings: lost };
}
