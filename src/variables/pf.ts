import type { Inventory } from '../inventory/schema.ts';
import type { Site } from '../site/types.ts';
import { inService, servedPools } from '../topology/pools.ts';
import type { Pool, Topology } from '../topology/types.ts';
import { exposureVariables } from './exposure.ts';
import { flows } from './flows.ts';
import { pfList, Tables } from './pf-lists.ts';

export function pfVariables(inventory: Inventory, topology: Topology, site: Site) {
  const pair = inventory.gateways.length > 1;
  const { carp } = inventory;
  const pools = servedPools(topology.pools);
  const vips = topology.vips.map(({ address }) => address);
  // The router's address serves the owner's daemons too.
  const closed = vips.filter((address) => address !== carp?.routerVip);
  const neighbours = topology.bgp.flatMap(({ neighbours }) => neighbours);
  const tables = new Tables();
  const tableOf = (addresses: string[], name: string) =>
    addresses.length > 0 ? tables.nameOf(addresses, name) : undefined;

  return {
    hookBefore: site.pf.hookBefore,
    hasRelaydAnchor: site.pf.hasRelaydAnchor,
    syncInterface: pair ? carp?.syncInterface : undefined,
    carpInterfaces: pair ? [...new Set(topology.vips.map((vip) => vip.interface))] : [],
    vips: tableOf(vips, 'ocpgw_vips'),
    closedVips: tableOf(closed, 'ocpgw_closed_vips'),
    ...exposureVariables(topology, site, tables),
    backends: pools.length > 0 ? backends(pools, tables) : undefined,
    bgpNeighbours: tableOf(neighbours, 'ocpgw_bgp'),
    relays: pools.filter(({ tls }) => tls).map(({ address, port }) => ({ address, port })),
    flows: flows(inventory, topology, site),
    tables: tables.all(),
  };
}

/** What the gateway itself connects to: the checks, and a relay's backends. */
function backends(pools: Pool[], tables: Tables) {
  const addresses = pools.flatMap((pool) => inService(pool).map(({ address }) => address));
  const pinged = pools.filter(({ check }) => check.type === 'icmp');
  const ports = pools.flatMap(({ check, tls, targetPort }) => [
    ...(check.type === 'icmp' ? [] : [check.port]),
    ...(tls ? [targetPort] : []),
  ]);
  return {
    table: tables.nameOf(addresses, 'ocpgw_backends'),
    ports: pfList(ports.sort((a, b) => a - b)),
    ping: pinged.some(({ family }) => family === 'inet'),
    ping6: pinged.some(({ family }) => family === 'inet6'),
  };
}
