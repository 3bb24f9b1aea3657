import type { Topology } from '../../../inventory/topology/types.ts';
import { isSingle } from '../../../lib/address.ts';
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
