import type { Topology } from '../../../inventory/topology/types.ts';
import { contains, covers, isIpv6, isSingle } from '../../../lib/address.ts';
import type { OwnersPf } from '../owner.ts';

/** What pf calls the WAN: the group `egress`, or its other members where it holds a cluster's own interface. */
export function wanOf({ links }: Topology, { egress = [], egressParents = [] }: OwnersPf): string[] {
  const outside = (names: string[]) =>
    names.filter((name) => !links.some((link) => link.interface === name)).sort();
  return [
    ...(outside(egress).length === egress.length ? ['egress'] : outside(egress)),
    ...outside(egressParents),
  ];
}

/** The clusters' subnets that lie behind another router. Offline, that is each whose interface is not named. */
export function routedSubnets({ links, subnets }: Topology, owners: OwnersPf): Topology['subnets'] {
  const attached = [...links.map(({ network }) => network), ...Object.values(owners.networks).flat()];
  return subnets.filter(({ network }) => !attached.some((one) => covers(one, network)));
}

/** The clusters' networks that call an address of ours. A packet from one of them is forged if it comes from the WAN. */
export function insideNetworks(address: string, { links, subnets }: Topology): string[] {
  const home = links.find(({ network }) => contains(network, address));
  return [...(home ? [home] : links), ...subnets]
    .map(({ network }) => network)
    .filter((network) => isIpv6(network) === isIpv6(address));
}

/** The gateway's networks besides the clusters' and the WAN's. Single addresses come and go with the VIPs. */
export function otherNetworks(
  { links }: Topology,
  owners: OwnersPf,
): { interface: string; network: string }[] {
  return Object.keys(owners.networks)
    .filter(
      (name) =>
        !owners.egress?.includes(name) && !owners.egressParents?.includes(name) && !/^carp\d/.test(name),
    )
    .sort()
    .flatMap((name) => owners.networks[name]!.map((network) => ({ interface: name, network })))
    .filter(({ network }) => !isSingle(network) && !network.startsWith('fe80:'))
    .filter(({ network }) => !links.some((link) => link.network === network));
}
