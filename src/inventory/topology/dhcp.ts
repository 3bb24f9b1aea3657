// What DHCP tells the nodes. Nothing in it but `interface` and `address` differs between the gateways of a pair.
import { contains } from '../../lib/address.ts';
import type { Cluster, Gateway, Inventory } from '../schema.ts';
import { bootstrapOf, domainOf, hostnameOf } from './hosts.ts';

export interface Reservation {
  /** The node's name in the inventory, or `bootstrap`. */
  name: string;
  hostname: string;
  mac: string;
  address: string;
}

/** The reservations of one cluster. Clusters may share a network. */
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
  /** The names of the hosts that get no reservation, as they have no MAC address or are on another network. */
  unreserved: string[];
}

const addressOn = (cluster: Cluster, { name, address }: Gateway) =>
  cluster.gatewayAddresses?.[name] ?? address;

/** One group for each cluster that asks for DHCP, even if none of its nodes has a MAC address yet. */
export function dhcpGroups(inventory: Inventory, gateway: Gateway): DhcpGroup[] {
  const { gateways, carp, clusters, ntp } = inventory;
  return clusters
    .filter(({ dhcp = inventory.dhcp }) => dhcp)
    .map((cluster) => {
      const { network, dhcpOptions } = cluster;
      const own = gateways.map((each) => addressOn(cluster, each));
      const routerVip = carp?.routerVip && contains(network, carp.routerVip) ? carp.routerVip : undefined;
      // Without a routerVip, the API's address is the one that follows the master of a pair.
      const shared = routerVip ?? (own.length > 1 && cluster.loadBalancer ? cluster.apiVip : undefined);
      const all = [
        ...cluster.nodes,
        ...bootstrapOf(cluster).map((host) => ({ ...host, mac: cluster.bootstrapMac })),
      ];
      const hosts = all.flatMap((host) => {
        const { name, mac, address } = host;
        return mac && contains(network, address)
          ? { name, hostname: hostnameOf(host, cluster), mac, address }
          : [];
      });
      const reserved = new Set(hosts.map(({ name }) => name));
      return {
        cluster: cluster.name,
        domain: domainOf(cluster),
        network,
        interface: cluster.interface ?? gateway.interface,
        address: addressOn(cluster, gateway),
        router: dhcpOptions?.router ?? shared ?? own[0]!,
        nameServers: dhcpOptions?.nameServers ?? (shared ? [shared] : own),
        timeServers: ntp ? own : [],
        hosts,
        unreserved: all.flatMap(({ name }) => (reserved.has(name) ? [] : name)),
      };
    });
}
