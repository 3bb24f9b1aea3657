import { isRelay } from '../../../inventory/topology/pools.ts';
import type { Topology } from '../../../inventory/topology/types.ts';
import { contains } from '../../../lib/address.ts';
import type { OwnersPf } from '../owner.ts';
import { type AnchorTables, pfList } from './lists.ts';
import { otherNetworks } from './networks.ts';

/**
 * For each network with backends: the connections that leave by the interface that they came in on. A packet has one
 * tag, and an owner's `tag` replaces ours, so these are known by their addresses as well.
 */
export function hairpins(topology: Topology, owners: OwnersPf, tables: AnchorTables) {
  return [...topology.links, ...otherNetworks(topology, owners)].flatMap((link, index) => {
    const near = (address: string) => contains(link.network, address);
    const pools = topology.pools.filter(
      (pool) => !isRelay(pool) && pool.members.some(({ address }) => near(address)),
    );
    const [first] = pools;
    if (!first) return [];
    const hosts = pools.flatMap(({ members }) => members.map(({ address }) => address).filter(near));
    const translated = topology.vips.flatMap(({ address }) => (near(address) ? `!${address}` : []));
    const ports = (protocol: string) =>
      pfList(pools.filter((pool) => pool.protocol === protocol).map(({ targetPort }) => targetPort));
    const isCluster = index < topology.links.length;
    return {
      interface: link.interface,
      network: link.network,
      address: first.address,
      neighbours: tables.first.nameOf([link.network, ...translated], `near_${first.name}`),
      hosts: tables.first.nameOf(hosts, `to_${first.name}`),
      /** Set on a cluster's network, whose clients we pass. */
      lastHosts: isCluster ? tables.last.nameOf(hosts, `to_${first.name}`) : undefined,
      idleTimeout: Math.max(...pools.map(({ idleTimeout }) => idleTimeout)),
      protocols: ['tcp', 'udp']
        .map((protocol) => ({ protocol, ports: ports(protocol) }))
        .filter(({ ports }) => ports),
    };
  });
}
