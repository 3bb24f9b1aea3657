import { contains, span, within } from '../inventory/address.ts';
import type { Inventory } from '../inventory/schema.ts';
import type { Site } from '../site/types.ts';
import type { Topology } from '../topology/types.ts';
import { otherNetworks } from './networks.ts';
import { tagOf } from './relayd.ts';

/** For each VIP with a redirect: the clients that must be translated, for the replies to come back through us. */
export function flows(inventory: Inventory, topology: Topology, site: Site) {
  const links = [...topology.links, ...otherNetworks(topology, site)];
  return topology.vips.flatMap(({ address, family, network, purpose }) => {
    // A pool with no member counts too: the running relayd serves it until the restart.
    const pools = topology.pools.filter((pool) => pool.address === address && !pool.tls);
    if (pools.length === 0) return [];
    const home = span(network);
    const hosts = new Set(pools.flatMap(({ members }) => members.map((member) => member.address)));
    const strangers = [...hosts].filter((host) => !within(home, host));
    const neighbours = links
      .filter((link) => link.network === network || strangers.some((host) => contains(link.network, host)))
      .map((link) => ({ interface: link.interface, network: link.network }));
    return {
      address,
      family,
      purpose,
      tag: tagOf(address),
      idleTimeout: Math.max(...pools.map(({ idleTimeout }) => idleTimeout)),
      translateAll:
        pools.some(({ sourceNat }) => sourceNat === 'always') ||
        !neighbours.every((link) => repliesReturn(link.network, inventory, site)),
      neighbours,
    };
  });
}

/** Behind a pair, a node's replies reach the VIP's holder only if its default route is a shared address. */
function repliesReturn(network: string, { gateways, carp }: Inventory, site: Site): boolean {
  const routers = [carp?.routerVip, ...site.sharedAddresses];
  return gateways.length === 1 || routers.some((router) => router && contains(network, router));
}
