// What a cluster's users may not do, although the inventory's author may. Each test gives the reason, or nothing.
import { contains, isIpv6 } from '../../lib/address.ts';
import { inZone } from '../../lib/domain.ts';
import type { Cluster, Inventory } from '../schema.ts';
import { frontRecords } from '../topology/front.ts';
import { domainOf, networksOf, present } from '../topology/hosts.ts';
import { targetsOf } from './overlay.ts';
import type { LearntName, LearntService } from './state.ts';

const MAX_NAMES = 5000;

/** The cluster has it right already; there is nothing to add and nothing to say. */
export const REDUNDANT = Symbol('redundant');

function gatewayAddresses({ gateways, clusters }: Inventory): string[] {
  const mappings = clusters.flatMap(({ gatewayAddresses, gatewayAddresses6, subnets = [] }) => [
    gatewayAddresses,
    gatewayAddresses6,
    ...subnets.map((subnet) => subnet.gatewayAddresses),
  ]);
  return [
    ...gateways.flatMap(({ address, address6 }) => present(address, address6)),
    ...mappings.flatMap((mapping) => Object.values(mapping ?? {})),
  ];
}

/** The addresses that the inventory has a use for, other than those of its hosts. */
export function addressesInUse(inventory: Inventory): Set<string> {
  const { carp, clusters, services, dns } = inventory;
  return new Set([
    ...gatewayAddresses(inventory),
    ...present(inventory.front?.vip),
    ...(inventory.front?.sites ?? []).flatMap(({ backends = [] }) => backends),
    ...present(carp?.routerVip, carp?.routerVip6),
    ...clusters.flatMap((cluster) => [
      ...present(cluster.apiVip, cluster.apiVip6, cluster.ingressVip, cluster.ingressVip6),
      ...cluster.shards.flatMap(({ vip, vip6 }) => present(vip, vip6)),
    ]),
    ...services.flatMap(({ vip, backends = [] }) => [vip, ...backends]),
    ...dns.records.flatMap(({ address }) => address ?? []),
  ]);
}

export function serviceLimits(inventory: Inventory, ranges: string[]) {
  const used = addressesInUse(inventory);
  return ({ address }: LearntService) => {
    if (!ranges.some((range) => contains(range, address)))
      return `${address} is outside the range ${ranges.join(' and ')}`;
    if (used.has(address)) return `${address} is in use`;
    used.add(address);
    return undefined;
  };
}

export function neighbourLimits(cluster: Cluster, inventory: Inventory) {
  const used = new Set(gatewayAddresses(inventory));
  return ({ address }: { address: string }) => {
    if (!networksOf(cluster).some((network) => contains(network, address)))
      return `${address} is outside the cluster's network`;
    if (used.has(address)) return `${address} is in use`;
    used.add(address);
    return undefined;
  };
}

export const apexOf = (name: string) => name.replace(/^\*\./, '');
export const covers = (pattern: string, name: string) =>
  pattern.startsWith('*.') ? inZone(apexOf(name), apexOf(pattern)) : pattern === apexOf(name);

/** Every name that the inventory gives an address, whether or not the gateway is the one to serve it. */
export function definedNames(inventory: Inventory): { name: string; address: string }[] {
  const { clusters, services, dns } = inventory;
  return [
    ...frontRecords(inventory),
    ...clusters.flatMap((cluster) => [
      ...[`*.apps.${domainOf(cluster)}`, ...cluster.ingress.hostnames].map((name) => ({
        name,
        address: cluster.ingressVip,
      })),
      ...cluster.shards.map(({ domain, vip }) => ({ name: `*.${domain}`, address: vip })),
    ]),
    ...services.flatMap(({ hostname, vip }) => (hostname ? { name: hostname, address: vip } : [])),
    // A name with only a TXT or SRV record is taken too, by no address that a cluster could ask for.
    ...dns.records.map(({ name, address, cname }) => ({
      name,
      address: address ?? cname ?? 'a record of the inventory',
    })),
  ];
}

export function nameLimits(inventory: Inventory, cluster: Cluster, services: LearntService[]) {
  const { dns, bgp } = cluster.sync ?? {};
  const defined = definedNames(inventory);
  const clusterDomains = inventory.clusters.map(domainOf);
  const served = (address: string) =>
    services.some((service) => service.address === address) ||
    bgp?.prefixes.some((prefix) => contains(prefix, address));
  const holders = new Map<string, LearntName>();
  const taken = new Set<string>();

  return (entry: LearntName) => {
    const { name, address } = entry;
    const apex = apexOf(name);
    const targets = targetsOf(entry, cluster);
    const rivals = defined.filter((one) => covers(one.name, name));
    // The routers sort out a host among themselves, whichever wildcard of the inventory leads to them.
    if (rivals.some((one) => targets.includes(one.address) || (!address && one.name.startsWith('*.'))))
      return REDUNDANT;
    const allowed = dns?.domains.filter((domain) => inZone(apex, domain)) ?? [];
    if (allowed.length === 0) return `${name} is outside the allowed domains`;
    if (rivals[0]) return `${name} already resolves to ${rivals[0].address}`;
    // Pods search the cluster's domain, so a name there can stand in for any other.
    const home = clusterDomains.find((domain) => inZone(apex, domain));
    if (home && !allowed.some((domain) => inZone(domain, home)))
      return `${name} is in ${home}, which is the cluster's own domain`;
    const hidden = [...clusterDomains, ...defined.map((one) => one.name)].find((other) =>
      covers(name, other),
    );
    if (hidden) return `${name} would cover ${hidden}`;
    if (address && !served(address))
      return `${name} would point at ${address}, which is no Service's address`;

    const holder = holders.get(apex) ?? entry;
    // A dual-stack Service gives its name an address of each family.
    const isTwin =
      holder.source === entry.source && address && isIpv6(address) !== isIpv6(holder.address ?? address);
    const family = isTwin ? ' second' : '';
    if (!isTwin && targetsOf(holder, cluster)[0] !== targets[0]) return `${apex} belongs to ${holder.source}`;
    // A wildcard answers for its apex too, so it takes no second record there.
    if (taken.has(name + family) || taken.has(`*.${apex}${family}`)) return REDUNDANT;
    if (taken.size >= MAX_NAMES) return `there are already ${MAX_NAMES} names`;
    holders.set(apex, holder);
    taken.add(name + family);
    return undefined;
  };
}
