import type { Inventory } from '../../../inventory/schema.ts';
import { isRelay, servedPools } from '../../../inventory/topology/pools.ts';
import type { Pool, Topology } from '../../../inventory/topology/types.ts';
import { covers, isIpv6 } from '../../../lib/address.ts';
import type { Opening } from '../../feature.ts';
import type { OwnersPf } from '../owner.ts';
import { exposureVariables } from './exposure.ts';
import { flows } from './flows.ts';
import { hairpins } from './hairpins.ts';
import { type AnchorTables, pfList, Tables } from './lists.ts';

export function pfVariables(inventory: Inventory, topology: Topology, owners: OwnersPf, openings: Opening[]) {
  const pair = inventory.gateways.length > 1;
  const { carp } = inventory;
  const pools = servedPools(topology.pools);
  const vips = topology.vips.map(({ address }) => address);
  // The router's address serves the owner's daemons too.
  const closed = vips.filter((address) => address !== carp?.routerVip && address !== carp?.routerVip6);
  const neighbours = topology.bgp.flatMap(({ neighbours }) => neighbours);
  const tables = { first: new Tables(), last: new Tables('last_') };
  const tableOf = (addresses: string[], name: string, anchor = tables.first) =>
    addresses.length > 0 ? anchor.nameOf(addresses, name) : undefined;
  const onVips = openings.map(({ protocols, port, addresses = [] }) => ({
    protocol: pfList(protocols),
    port,
    addresses: pfList(addresses.filter((address) => closed.includes(address))),
  }));
  const used6 = [
    ...openings.flatMap(({ addresses = [] }) => addresses),
    ...topology.subnets.map(({ network }) => network),
  ].filter(isIpv6);
  const links6 = [
    ...topology.vips.filter(({ family }) => family === 'inet6'),
    ...topology.links.filter(({ network }) => used6.some((one) => covers(network, one))),
  ].map((link) => link.interface);

  const variables = {
    hookBefore: owners.hookBefore,
    hasRelaydAnchor: owners.hasRelaydAnchor,
    syncInterface: pair ? carp?.syncInterface : undefined,
    carpInterfaces: pair ? [...new Set(topology.vips.map((vip) => vip.interface))] : [],
    vips: tableOf(vips, 'ocpgw_vips'),
    closedVips: tableOf(closed, 'ocpgw_closed_vips'),
    ...exposureVariables(topology, owners, openings, tables),
    openOnVips: onVips.filter(({ addresses }) => addresses),
    inet6Interfaces: pfList(links6),
    lacksDefault: owners.lacksDefault,
    flows: flows(inventory, topology, owners, tables),
    hairpins: hairpins(topology, owners, tables),
    firstTables: tables.first.all(),
  };
  // Only pf-last.conf passes these. `tables` has them too, for a user's pf.conf.hbs that does.
  return {
    ...variables,
    backends: pools.length > 0 ? backends(pools, tables) : undefined,
    bgpNeighbours: tableOf(neighbours, 'ocpgw_bgp'),
    tables: tables.first.all(),
    lastTables: tables.last.all(),
  };
}

/** What the gateway itself connects to: the checks, and a relay's backends. */
function backends(pools: Pool[], tables: AnchorTables) {
  const addresses = pools.flatMap(({ members }) => members.map(({ address }) => address));
  const pinged = pools.filter(({ check }) => check.type === 'icmp');
  const ports = pools.flatMap((pool) => [
    ...(pool.check.type === 'icmp' ? [] : [pool.check.port]),
    ...(isRelay(pool) ? [pool.targetPort] : []),
  ]);
  return {
    table: tables.first.nameOf(addresses, 'ocpgw_backends'),
    lastTable: tables.last.nameOf(addresses, 'backends'),
    ports: pfList(ports.sort((a, b) => a - b)),
    ping: pinged.some(({ family }) => family === 'inet'),
    ping6: pinged.some(({ family }) => family === 'inet6'),
  };
}
