import type { Topology } from '../../inventory/topology/types.ts';
import { isIpv6 } from '../../lib/address.ts';
import type { Opening } from '../feature.ts';
import { mayListenAt, type OwnersNtpd } from './conf.ts';

/** Each gateway of a pair serves on its own address: a client keeps track of one clock for each address. */
export const timeAddresses = ({ ntp, links }: Topology) =>
  ntp ? [...new Set(links.map(({ address }) => address))] : [];

/** A rule from a network to addresses of the other family alone would not load. */
export function timeClients(topology: Topology): string[] {
  const families = new Set(timeAddresses(topology).map(isIpv6));
  const networks = [...topology.links, ...topology.subnets].map(({ network }) => network);
  return [...new Set(networks)].filter((network) => families.has(isIpv6(network)));
}

export function timeOpenings(topology: Topology, owners: OwnersNtpd): Opening[] {
  const addresses = timeAddresses(topology);
  if (addresses.length === 0) return [];
  return [
    {
      name: 'ntp',
      purpose: "The time, for the clusters' networks",
      protocols: ['udp'],
      port: 123,
      addresses,
      clients: timeClients(topology),
      ownersAddresses: addresses.filter((address) => mayListenAt(owners, address)),
    },
  ];
}
