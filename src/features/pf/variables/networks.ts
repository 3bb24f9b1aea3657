import type { Topology } from '../../../inventory/topology/types.ts';
import { isSingle } from '../../../lib/address.ts';
import type { Site } from '../../types.ts';

/** What pf calls the WAN: the group `egress`, or its other members where it holds a cluster's own interface. */
export function wanOf({ links }: Topology, { egress = [], egressParents = [] }: Site): string[] {
  const outside = (names: string[]) =>
    names.filter((name) => !links.some((link) => link.interface === name)).sort();
  return [
    ...(outside(egress).length === egress.length ? ['egress'] : outside(egress)),
    ...outside(egressParents),
  ];
}

/** The gateway's networks besides the clusters' and the WAN's. Single addresses come and go with the VIPs. */
export function otherNetworks({ links }: Topology, site: Site): { interface: string; network: string }[] {
  return Object.keys(site.networks)
    .filter(
      (name) => !site.egress?.includes(name) && !site.egressParents?.includes(name) && !/^carp\d/.test(name),
    )
    .sort()
    .flatMap((name) => site.networks[name]!.map((network) => ({ interface: name, network })))
    .filter(({ network }) => !isSingle(network) && !network.startsWith('fe80:'))
    .filter(({ network }) => !links.some((link) => link.network === network));
}
