// How far an installation has come, told from which members pass their checks.
import { healthy } from '../../features/relayd/health.ts';
import type { PoolHealth } from '../../features/status.ts';
import type { Cluster } from '../../inventory/schema.ts';

export const PHASES = {
  waiting: 'waiting for the cluster',
  bootstrapping: 'bootstrapping',
  'bootstrap-removable': 'bootstrap can be removed',
  'waiting-for-routers': 'the API is up; waiting for the routers',
  serving: 'serving',
  'api-down': 'the API is down',
  external: 'its load balancer is elsewhere',
  unknown: 'not known',
};
export type Phase = keyof typeof PHASES;

/** The names of the members that are healthy behind a VIP of the cluster's first family. */
function healthyOn(pools: PoolHealth[], vip: string, port: number): string[] {
  return pools
    .filter((pool) => pool.kind !== 'service' && pool.address === vip && pool.port === port)
    .flatMap(healthy)
    .map(({ name }) => name);
}

/** The control-plane nodes that can do all that the bootstrap host does. */
export function readyControlPlane({ apiVip }: Cluster, pools: PoolHealth[]): string[] {
  const ignition = healthyOn(pools, apiVip, 22623);
  return healthyOn(pools, apiVip, 6443).filter((name) => name !== 'bootstrap' && ignition.includes(name));
}

export function phaseOf(cluster: Cluster, pools: PoolHealth[]): Phase {
  if (!cluster.loadBalancer) return 'external';
  const own = pools.filter((pool) => pool.cluster === cluster.name && pool.kind !== 'service');
  if (!own.some(({ members }) => members.some(({ state }) => !['absent', 'unknown'].includes(state))))
    return 'unknown';
  const api = healthyOn(own, cluster.apiVip, 6443).length > 0;
  const ignition = healthyOn(own, cluster.apiVip, 22623).length > 0;
  const routers = healthyOn(own, cluster.ingressVip, 443).length > 0;
  if (!api) return routers ? 'api-down' : ignition ? 'bootstrapping' : 'waiting';
  if (!cluster.bootstrap) return routers ? 'serving' : 'waiting-for-routers';
  return readyControlPlane(cluster, own).length > 0 ? 'bootstrap-removable' : 'bootstrapping';
}
