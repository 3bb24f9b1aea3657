// A cluster's plain keys are of its network's family. The keys that end in 6 add IPv6 to an IPv4 cluster.
import { isIpv6 } from '../../lib/address.ts';
import { type Path, valueAt } from '../finding.ts';
import type { Cluster, Inventory } from '../schema.ts';
import { type Draft, each, type Report } from './draft.ts';

const DUAL_STACK = 'IPv4 goes in the plain key, and IPv6 in the key of the same name that ends in 6';
const IPV6_ONLY = 'the cluster\'s "network" is IPv6, so it has IPv6 alone, in the plain keys';

/** The paths, within a cluster, of the plain keys that have a twin ending in 6. */
function plainKeys({ nodes, shards }: Draft<Cluster>): Path[] {
  return [
    ...['network', 'apiVip', 'ingressVip', 'bootstrap', 'gatewayAddresses'].map((key) => [key]),
    ...each(nodes, 'nodes').map(([, at]) => [...at, 'address']),
    ...each(shards, 'shards').map(([, at]) => [...at, 'vip']),
  ];
}

const twinOf = (key: Path): Path => [...key.slice(0, -1), `${key.at(-1)}6`];

function clusterFamily(cluster: Draft<Cluster>, ipv6: boolean, path: Path, report: Report): void {
  const addresses = Object.keys(cluster.gatewayAddresses ?? {}).map((name) => ['gatewayAddresses', name]);
  const range = ['sync', 'services', 'range'];
  // Without a range6, the one range of a dual-stack cluster may be of either family.
  const ranges = ipv6 || valueAt(cluster, twinOf(range)) ? [range] : [];
  for (const key of [...plainKeys(cluster), ...addresses, ...ranges]) {
    const value = valueAt(cluster, key);
    if (typeof value === 'string' && value && isIpv6(value) !== ipv6) {
      report([...path, ...key], `${value} is not IPv${ipv6 ? 6 : 4}`, ipv6 ? IPV6_ONLY : DUAL_STACK);
    }
  }
  for (const twin of ipv6 ? [...plainKeys(cluster), range].map(twinOf) : []) {
    if (valueAt(cluster, twin)) report([...path, ...twin], `"${twin.at(-1)}" is for dual stack`, IPV6_ONLY);
  }
  for (const [{ network }, at] of each(cluster.subnets, ...path, 'subnets')) {
    if (!network || isIpv6(network) === ipv6 || (!ipv6 && cluster.network6)) continue;
    const cause = `${network} is IPv${ipv6 ? 4 : 6}, and the cluster has no such network`;
    report([...at, 'network'], cause, ipv6 ? IPV6_ONLY : 'add "network6"');
  }
}

export function familyRules(inventory: Draft<Inventory>, report: Report): void {
  for (const [{ address, address6 }, path] of each(inventory.gateways, 'gateways')) {
    if (address && address6 && isIpv6(address))
      report([...path, 'address'], `${address} is not IPv4`, DUAL_STACK);
  }
  const { routerVip, routerVip6 } = inventory.carp ?? {};
  if (routerVip && routerVip6 && isIpv6(routerVip))
    report(['carp', 'routerVip'], `${routerVip} is not IPv4`, DUAL_STACK);
  for (const [cluster, path] of each(inventory.clusters, 'clusters')) {
    if (cluster.network) clusterFamily(cluster, isIpv6(cluster.network), path, report);
  }
}
