// A reservation needs a MAC address of its own, and a router and a resolver to name.
import { contains, isIpv6 } from '../../lib/address.ts';
import type { Path } from '../finding.ts';
import type { Cluster, Inventory } from '../schema.ts';
import { type Draft, each, type Report } from './draft.ts';

function macsOf(cluster: Draft<Cluster>, path: Path): { mac: string; owner: string; at: Path }[] {
  const hosts = [
    ...each(cluster.nodes, ...path, 'nodes').map(([{ name, mac }, at]) => ({
      name,
      mac,
      at: [...at, 'mac'],
    })),
    { name: 'bootstrap', mac: cluster.bootstrapMac, at: [...path, 'bootstrapMac'] },
  ];
  return hosts.flatMap(({ name, mac, at }) =>
    mac ? { mac, owner: `${name ?? 'a node'} of cluster ${cluster.name ?? path.at(-1)}`, at } : [],
  );
}

/** Why the gateway cannot be the nodes' default route, if it cannot. */
function notTheRouter(
  { gateways = [], carp }: Draft<Inventory>,
  cluster: Draft<Cluster>,
): string | undefined {
  if (cluster.sourceNat === 'always') return '"sourceNat: always" says that their default route is elsewhere';
  const hasRouterVip = carp?.routerVip && (!cluster.network || contains(cluster.network, carp.routerVip));
  if (gateways.length > 1 && !hasRouterVip && cluster.loadBalancer === false)
    return 'the pair has no shared address on their network';
  return undefined;
}

function optionRules(inventory: Draft<Inventory>, cluster: Draft<Cluster>, path: Path, report: Report): void {
  const { router, nameServers } = cluster.dhcpOptions ?? {};
  const at = [...path, 'dhcpOptions'];
  const why = notTheRouter(inventory, cluster);
  if (!router && why) {
    const fix = 'give the cluster "dhcpOptions: { router: ADDRESS }"';
    report([...at, 'router'], `DHCP has no router to name to the nodes: ${why}`, fix);
  }
  if (router && cluster.network && !contains(cluster.network, router)) {
    const fix = "give the router's address on that network";
    report([...at, 'router'], `${router} is outside the network ${cluster.network}`, fix);
  }
  if (!nameServers && (inventory.dns?.enabled === false || cluster.dns === false)) {
    report(
      [...at, 'nameServers'],
      "DHCP has no resolver to name to the nodes: the gateway does not serve this cluster's names",
      'give the cluster "dhcpOptions: { nameServers: [ADDRESS] }"',
    );
  }
}

export function dhcpRules(inventory: Draft<Inventory>, report: Report): void {
  const owners = new Map<string, string>();
  for (const [cluster, path] of each(inventory.clusters, 'clusters')) {
    const macs = macsOf(cluster, path);
    for (const { mac, owner, at } of macs) {
      const earlier = owners.get(mac);
      if (earlier) report(at, `${mac} is already the MAC address of ${earlier}`, 'give each host its own');
      else owners.set(mac, owner);
    }
    if (macs.length > 0 && (cluster.dhcp ?? inventory.dhcp) && !isIpv6(cluster.network ?? ''))
      optionRules(inventory, cluster, path, report);
  }
}
