import { isIpv6 } from '../../lib/address.ts';
import type { Cluster, ClusterNode, Gateway, Role } from '../schema.ts';
import type { Family, Member } from './types.ts';

export type ClusterHost = Pick<ClusterNode, 'name' | 'hostname' | 'address' | 'address6' | 'drained'>;

export function familyOf(address: string): Family {
  return isIpv6(address) ? 'inet6' : 'inet';
}

/** The addresses that are set, of an IPv4 and IPv6 couple. */
export function present(...addresses: (string | undefined)[]): string[] {
  return addresses.filter((address) => address !== undefined);
}

/** The networks that may hold a cluster's hosts. */
export function networksOf({ network, network6, subnets = [] }: Cluster): string[] {
  return [...present(network, network6), ...subnets.map((subnet) => subnet.network)];
}

/** A gateway's own addresses on a cluster's interface. The first is of the family of the cluster's `network`. */
export function ownAddresses(cluster: Cluster, gateway: Gateway): [string, ...string[]] {
  const given = cluster.gatewayAddresses?.[gateway.name];
  const address6 = cluster.gatewayAddresses6?.[gateway.name] ?? (given ? undefined : gateway.address6);
  if (isIpv6(cluster.network)) return [given ?? address6 ?? gateway.address];
  return [given ?? gateway.address, ...present(address6)];
}

export function domainOf({ name, baseDomain }: Cluster): string {
  return `${name}.${baseDomain}`;
}

/** The name that a host goes by, and that its addresses point back at. */
export function hostnameOf({ name, hostname }: ClusterHost, cluster: Cluster): string {
  return hostname ?? `${name}.${domainOf(cluster)}`;
}

/** The bootstrap host, or none. */
export function bootstrapOf({ bootstrap, bootstrap6 }: Cluster): ClusterHost[] {
  return bootstrap ? [{ name: 'bootstrap', address: bootstrap, address6: bootstrap6, drained: false }] : [];
}

export function hostsOf(cluster: Cluster): ClusterHost[] {
  return [...cluster.nodes, ...bootstrapOf(cluster)];
}

export function addressesOf(hosts: ClusterHost[]): string[] {
  return hosts.flatMap(({ address, address6 }) => present(address, address6));
}

/** The nodes that meet both conditions, where given. */
export function narrow(cluster: Cluster, only: { nodes?: string[]; roles?: Role[] }): ClusterNode[] {
  const names = only.nodes && new Set(only.nodes);
  return cluster.nodes.filter(
    ({ name, role }) => (names?.has(name) ?? true) && (only.roles?.includes(role) ?? true),
  );
}

/** The hosts as members behind a VIP. pf does not translate between families, so each needs an address of the VIP's. */
export function membersBehind(vip: string, hosts: ClusterHost[]): Member[] {
  return hosts.flatMap(({ name, address, address6, drained }) =>
    present(address, address6)
      .filter((address) => isIpv6(address) === isIpv6(vip))
      .map((address) => ({ name, address, drained })),
  );
}
