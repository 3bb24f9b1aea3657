import type { Topology } from '../../inventory/topology/types.ts';
import { isIpv6 } from '../../lib/address.ts';
import type { Opening } from '../feature.ts';
import { mayListenAt, type OwnersNtpd } from './conf.ts';

/** Each gateway of a pair serves on its own address: a client keeps track of one clock for each address. */
export const timeAddresses = ({ ntp, links }: Topology) =>
  ntp ? [...new Set(links.map(({ address }) => address))] : [];

export const timeClients = ({ links }: Topology) =>
  links.map(({ network }) => network).filter((network) => !isIpv6(network));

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
