import { contains, isIpv6 } from '../../lib/address.ts';
import { Refusal } from '../../lib/errors.ts';
import type { Cluster, Gateway, Inventory } from '../schema.ts';
import { bootServer } from './boot.ts';
import { clusterPools, privatePortsOf } from './cluster.ts';
import { dhcpGroups } from './dhcp.ts';
import { buildDns } from './dns.ts';
import { frontNames, frontPools } from './front.ts';
import { addressesOf, familyOf, ownAddresses, present } from './hosts.ts';
import { checkLimits } from './limits.ts';
import { poolName } from './names.ts';
import { scriptedClusters } from './scripts.ts';
import { servicePool } from './services.ts';
import type { BgpGroup, Link, Topology, Vip } from './types.ts';

/** What one gateway must serve. Refuses what relayd or pf could not hold. */
export function buildTopology(inventory: Inventory, gatewayName: string): Topology {
  const { gateways, clusters, services, healthChecks } = inventory;
  const gateway = gateways.find(({ name }) => name === gatewayName);
  if (!gateway) {
    const fix = `choose from ${gateways.map(({ name }) => name).join(', ')}`;
    throw new Refusal({ cause: `the inventory has no gateway ${gatewayName}`, fix });
  }
  const balanced = clusters.filter(({ loadBalancer }) => loadBalancer);
  const scripted = scriptedClusters(balanced, healthChecks.interval);
  const links = clusters.flatMap((cluster) => linksTo(cluster, gateway));
  const pools = [
    ...balanced.flatMap((cluster) => clusterPools(cluster, scripted.has(cluster))),
    ...services.map((service) => {
      const backing = clusters.find(({ name }) => name === service.cluster);
      return servicePool(service, homeOf(service.vip, clusters), backing);
    }),
  ];

  const topology: Topology = {
    gateway: { name: gateway.name, interface: gateway.interface, address: gateway.address },
    links: [...new Map(links.map((link) => [link.network, link])).values()],
    subnets: clusters.flatMap(({ name, subnets = [] }) =>
      subnets.map(({ network }) => ({ cluster: name, network })),
    ),
    vips: vipsOf(inventory, gateway),
    pools: [...pools, ...frontPools(inventory, pools)],
    front: frontNames(inventory),
    privatePorts: balanced.map(privatePortsOf),
    bgp: clusters.flatMap(bgpGroups),
    dhcp: dhcpGroups(inventory, gateway),
    boot: bootServer(inventory, gateway),
    ntp: inventory.ntp ?? false,
    dns: buildDns(inventory, gateway),
  };
  checkLimits(topology);
  return topology;
}

function linksTo(cluster: Cluster, gateway: Gateway): Link[] {
  const [address] = ownAddresses(cluster, gateway);
  return [
    ...present(cluster.network, cluster.network6).map((network) => ({
      network,
      interface: cluster.interface ?? gateway.interface,
      address,
    })),
    ...(cluster.subnets ?? []).flatMap(({ network, interface: name, gatewayAddresses }) =>
      name ? { network, interface: name, address: gatewayAddresses![gateway.name]! } : [],
    ),
  ];
}

function homeOf(vip: string, clusters: Cluster[]): Cluster {
  const home = clusters.find(({ network, network6 }) =>
    present(network, network6).some((one) => contains(one, vip)),
  );
  if (!home)
    throw new Refusal({ cause: `${vip} is in no cluster's network`, fix: 'choose an address that is' });
  return home;
}

/** One for each address, however many purposes share it. */
function vipsOf({ carp, clusters, services, front }: Inventory, gateway: Gateway): Vip[] {
  const purposes = new Map<string, string[]>();
  const claim = (purpose: string, ...addresses: (string | undefined)[]) => {
    for (const address of present(...addresses))
      purposes.set(address, [...(purposes.get(address) ?? []), purpose]);
  };
  for (const cluster of clusters.filter(({ loadBalancer }) => loadBalancer)) {
    claim(`${cluster.name} API`, cluster.apiVip, cluster.apiVip6);
    claim(`${cluster.name} ingress`, cluster.ingressVip, cluster.ingressVip6);
    for (const { name, vip, vip6 } of cluster.shards) claim(`${cluster.name} shard ${name}`, vip, vip6);
  }
  for (const { name, vip } of services) claim(`service ${name}`, vip);
  claim('front', front?.vip);
  // A gateway that has lost its peer keeps it too: it is the nodes' default route.
  claim('router', carp?.routerVip, carp?.routerVip6);

  return [...purposes].map(([address, all]) => {
    const link = linksTo(homeOf(address, clusters), gateway).find(({ network }) =>
      contains(network, address),
    )!;
    const fixed = carp?.vips.find((vip) => vip.address === address);
    return {
      address,
      family: familyOf(address),
      network: link.network,
      interface: link.interface,
      purpose: all.join(', '),
      vhid: fixed?.vhid,
      carpUnit: fixed?.unit,
    };
  });
}

function bgpGroups({ name, nodes, sync }: Cluster): BgpGroup[] {
  if (!sync?.bgp) return [];
  const bgp: typeof sync.bgp & { neighbours?: string[] } = sync.bgp;
  const { localAs, remoteAs, prefixes, selector } = bgp;
  const families = new Set(prefixes.map(isIpv6));
  // Until sync has named them. Only the cluster knows which nodes a selector chooses.
  const candidates = bgp.neighbours ?? (selector ? [] : addressesOf(nodes));
  const neighbours = candidates.filter((address) => families.has(isIpv6(address)));
  // A filter may not name a group with no neighbour.
  return neighbours.length > 0
    ? [{ name: poolName(name, 'bgp'), localAs, remoteAs, neighbours, prefixes }]
    : [];
}
