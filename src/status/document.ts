import type { PoolHealth } from './health.ts';
import type { Status } from './types.ts';

function poolOf({ name, kind, cluster, address, protocol, port, targetPort, frontend, members }: PoolHealth) {
  return { name, kind, cluster, address, protocol, port, targetPort, frontend, members };
}

/** What `status --json` prints, as docs/operating.md describes it: of a pool's settings, only where it leads. */
export function documentOf(status: Status) {
  const gateways = status.gateways.map((gateway) => ({ ...gateway, pools: gateway.pools.map(poolOf) }));
  return { ...status, pools: status.pools.map(poolOf), gateways };
}
