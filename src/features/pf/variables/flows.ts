import type { Inventory } from '../../../inventory/schema.ts';
import { tagOf } from '../../../inventory/topology/names.ts';
import { isRelay } from '../../../inventory/topology/pools.ts';
import type { Topology } from '../../../inventory/topology/types.ts';
import { contains, inAddressRange, isIpv6, rangeOf } from '../../../lib/address.ts';
import type { OwnersPf } from '../owner.ts';
import { admissions, listedAdmissions } from './admissions.ts';
import { type AnchorTables, pfList } from './lists.ts';
import { otherNetworks, routedSubnets } from './networks.ts';

/** For each VIP with a redirect: the clients that we pass, and those to translate so that replies come back to us. */
export function flows(inventory: Inventory, topology: Topology, owners: OwnersPf, tables: AnchorTables) {
  const links = [...topology.links, ...otherNetworks(topology, owners)];
  return topology.vips.flatMap(({ address, family, network, purpose, interface: carrier }) => {
    // A pool with no member counts too: the running relayd serves it until the restart.
    const pools = topology.pools.filter((pool) => pool.address === address && !isRelay(pool));
    if (pools.length === 0) return [];
    const home = rangeOf(network);
    const hosts = new Set(pools.flatMap(({ members }) => members.map((member) => member.address)));
    const strangers = [...hosts].filter((host) => !inAddressRange(home, host));
    const neighbours = links
      .filter((link) => link.network === network || strangers.some((host) => contains(link.network, host)))
      .map((link) => ({ interface: link.interface, network: link.network }));
    const translateAll =
      pools.some(({ sourceNat }) => sourceNat === 'always') ||
      !neighbours.every((link) => repliesReturn(link.network, inventory, owners));
    // The other router may carry a reply past us, whether the client or the backend is behind it.
    const routed = routedSubnets(topology, owners).filter(
      (subnet) => isIpv6(subnet.network) === isIpv6(address),
    );
    const routedClients = routed.filter(({ cluster }) => pools.some((pool) => pool.cluster === cluster));
    const routedBackends = routed.filter((subnet) =>
      strangers.some((host) => contains(subnet.network, host)),
    );
    const early = translateAll || routedBackends.length > 0 ? owners.quickExits?.[carrier] : 'none';
    const published = pools.filter(({ publish }) => publish);
    return {
      address,
      family,
      interface: carrier,
      network,
      purpose,
      tag: tagOf(address),
      idleTimeout: Math.max(...pools.map(({ idleTimeout }) => idleTimeout)),
      translateAll,
      neighbours,
      listed: listedAdmissions(pools, topology, tables.last),
      published: admissions(published, pools, tables.last),
      routedClients: pfList(routedClients.map((subnet) => subnet.network)),
      routedBackends: pfList(routedBackends.map((subnet) => subnet.network)),
      translateAllFirst: translateAll && early === 'all',
      translateRoutedFirst: !translateAll && early === 'all',
      translateFirst: early === 'some' && {
        listed: listedAdmissions(pools, topology, tables.first),
        published: admissions(published, pools, tables.first),
      },
    };
  });
}

/** Behind a pair, a node's replies reach the VIP's holder only if its default route is a shared address. */
function repliesReturn(network: string, { gateways, carp }: Inventory, owners: OwnersPf): boolean {
  const routers = [carp?.routerVip, carp?.routerVip6, ...owners.sharedAddresses];
  return gateways.length === 1 || routers.some((router) => router && contains(network, router));
}
