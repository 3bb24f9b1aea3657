// Our block of dhcpd.conf, and the interfaces that dhcpd must serve.
import type { DhcpGroup } from '../../inventory/topology/dhcp.ts';
import type { Topology } from '../../inventory/topology/types.ts';
import { contains, fromNumber, rangeOf } from '../../lib/address.ts';
import type { OwnerConfig } from '../../openbsd/config/owner.ts';
import { dhcpdConf, dhcpdFlags } from './conf.ts';

export interface OwnersDhcpd {
  /** The networks that the owner has declared. */
  subnets: string[];
  /** The interfaces that the flags name, with their addresses. */
  listening: { name: string; addresses: string[] }[];
}

export function ownersDhcpd(owner: OwnerConfig): OwnersDhcpd {
  return {
    subnets: dhcpdConf(owner).subnets.map(({ network }) => network),
    listening: owner.interfaces
      .filter(({ name }) => dhcpdFlags(owner).interfaces.includes(name))
      .map(({ name, addresses }) => ({ name, addresses: addresses.map(({ address }) => address) })),
  };
}

export const servedGroups = ({ dhcp }: Topology) => dhcp.filter(({ hosts }) => hosts.length > 0);

/** One group for each network, however many clusters share it. */
export const servedNetworks = (topology: Topology) => [
  ...new Map(servedGroups(topology).map((group) => [group.network, group])).values(),
];

/** The owner may already serve the network on a carp interface. Adding its parent would have the backup answer too. */
export function interfaceFor(group: DhcpGroup, { listening }: OwnersDhcpd): string {
  const there = listening.filter(({ addresses }) =>
    addresses.some((address) => contains(group.network, address)),
  );
  return (there.find(({ name }) => name === group.interface) ?? there[0])?.name ?? group.interface;
}

/** A second declaration would hide the owner's, and with it their range. */
export const isOursToDeclare = ({ address }: DhcpGroup, { subnets }: OwnersDhcpd) =>
  !subnets.some((subnet) => contains(subnet, address));

function dotted(network: string) {
  const { first, last } = rangeOf(network);
  return {
    net: fromNumber(first),
    mask: fromNumber(0xffffffffn - (last - first)),
    broadcast: fromNumber(last),
  };
}

export function dhcpdVariables(topology: Topology, owners: OwnersDhcpd) {
  const groups = servedGroups(topology);
  const declared = servedNetworks(topology).filter((group) => isOursToDeclare(group, owners));
  return {
    enabled: groups.length > 0,
    interfaces: [...new Set(groups.map((group) => interfaceFor(group, owners)))],
    wires: [...new Set(declared.map((group) => group.interface))].map((name) => {
      const subnets = declared
        .filter((group) => group.interface === name)
        .map(({ network }) => dotted(network));
      return { name, subnets, shared: subnets.length > 1 };
    }),
    groups: groups.map((group) => ({
      ...group,
      ...dotted(group.network),
      nameServers: group.nameServers.join(', '),
      timeServers: group.timeServers.join(', '),
    })),
  };
}
