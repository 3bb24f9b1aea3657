import type { PoolHealth } from '../../features/status.ts';
import type { Status } from './types.ts';

function poolOf(pool: PoolHealth) {
  const { name, kind, cluster, address, protocol, port, targetPort, frontend, hasServed, members } = pool;
  const site = pool.site && { name: pool.site.name, hostnames: pool.site.hostnames };
  return { name, kind, cluster, address, protocol, port, targetPort, frontend, hasServed, members, site };
}

/** What `status --json` prints, as docs/operating.md describes it. A pool's check and mode are left out. */
export function documentOf(status: Status) {
  const gateways = status.gateways.map((gateway) => ({ ...gateway, pools: gateway.pools.map(poolOf) }));
  return { ...status, pools: status.pools.map(poolOf), gateways };
}
