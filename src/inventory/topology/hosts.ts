import { isIpv6 } from '../../lib/address.ts';
import type { Cluster, ClusterNode, Role } from '../schema.ts';
import type { Family, Member } from './types.ts';

export type ClusterHost = Pick<ClusterNode, 'name' | 'hostname' | 'address' | 'address6' | 'drained'>;

export function familyOf(address: string): Family {
  return isIpv6(address) ? 'inet6' : 'inet';
}

/** The addresses that are set, of an IPv4 and IPv6 couple. */
export function present(...addresses: (string | undefined)[]): string[] {
  return addresses.filter((address) => address !== undefined);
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
    present(isIpv6(vip) ? address6 : address).map((address) => ({ name, address, drained })),
  );
}
