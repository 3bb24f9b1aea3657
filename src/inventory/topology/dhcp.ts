// What DHCP tells the nodes. Nothing in it but `interface` and `address` differs between the gateways of a pair.
import { contains, isIpv6 } from '../../lib/address.ts';
import type { Cluster, Gateway, Inventory } from '../schema.ts';
import { bootstrapOf, domainOf, hostnameOf, ownAddresses } from './hosts.ts';

export interface Reservation {
  /** The node's name in the inventory, or `bootstrap`. */
  name: string;
  hostname: string;
  mac: string;
  address: string;
}

/** The reservations of one cluster on one network. Clusters may share a network. */
export interface DhcpGroup {
  cluster: string;
  domain: string;
  network: string;
  /** This gateway's interface on the network, and its own address there. */
  interface: string;
  address: string;
  router: string;
  nameServers: string[];
  timeServers: string[];
  hosts: Reservation[];
  /** In a cluster's first group: its hosts that are in none. */
  unreserved: { name: string; hasMac: boolean }[];
}

/** A network of a cluster that the gateways are on, and each gateway's own address there. */
interface Attachment {
  network: string;
  interface: string;
  addressOf(gateway: Gateway): string;
}

function attachmentsOf(cluster: Cluster, gateway: Gateway): Attachment[] {
  const { network, subnets = [] } = cluster;
  return [
    {
      network,
      interface: cluster.interface ?? gateway.interface,
      addressOf: (each) => ownAddresses(cluster, each)[0],
    },
    ...subnets.flatMap(({ network, interface: name, gatewayAddresses }) =>
      name ? { network, interface: name, addressOf: (each: Gateway) => gatewayAddresses![each.name]! } : [],
    ),
  ];
}

function clusterGroups(inventory: Inventory, cluster: Cluster, gateway: Gateway): DhcpGroup[] {
  const { gateways, carp, ntp } = inventory;
  const { dhcpOptions, bootstrapMac } = cluster;
  const all = [...cluster.nodes, ...bootstrapOf(cluster).map((host) => ({ ...host, mac: bootstrapMac }))];

  const groups = attachmentsOf(cluster, gateway).map((attachment): DhcpGroup => {
    const { network } = attachment;
    const here = (address?: string) => (address && contains(network, address) ? address : undefined);
    const own = gateways.map((each) => attachment.addressOf(each));
    // Without a routerVip, the API's address is the one that follows the master of a pair.
    const apiVip = own.length > 1 && cluster.loadBalancer ? cluster.apiVip : undefined;
    const shared = here(carp?.routerVip) ?? here(apiVip);
    const router = here(dhcpOptions?.router) ?? shared ?? (own.length === 1 ? own[0] : undefined);
    // Without our load balancer, a cluster may be on a network that the gateway only routes to.
    const isServed = router !== undefined && !isIpv6(network) && own.every(here);
    return {
      cluster: cluster.name,
      domain: domainOf(cluster),
      network,
      interface: attachment.interface,
      address: attachment.addressOf(gateway),
      router: router ?? '',
      nameServers: dhcpOptions?.nameServers ?? (shared ? [shared] : own),
      timeServers: ntp ? own : [],
      hosts: all.flatMap((host) => {
        const { name, mac, address } = host;
        return isServed && mac && here(address)
          ? { name, hostname: hostnameOf(host, cluster), mac, address }
          : [];
      }),
      unreserved: [],
    };
  });
  const reserved = new Set(groups.flatMap(({ hosts }) => hosts.map(({ name }) => name)));
  groups[0]!.unreserved = all
    .filter(({ name }) => !reserved.has(name))
    .map(({ name, mac }) => ({ name, hasMac: !!mac }));
  return groups;
}

/** For each cluster that asks for DHCP, one group for each of its networks that the gateways are on. It may be empty. */
export function dhcpGroups(inventory: Inventory, gateway: Gateway): DhcpGroup[] {
  return inventory.clusters
    .filter(({ dhcp = inventory.dhcp }) => dhcp)
    .flatMap((cluster) => clusterGroups(inventory, cluster, gateway));
}
