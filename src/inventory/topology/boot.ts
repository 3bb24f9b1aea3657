// Where a gateway serves the installer. Which nodes are offered it is no part of the inventory.
import { posix } from 'node:path';
import { isIpv6 } from '../../lib/address.ts';
import type { Gateway, Inventory } from '../schema.ts';
import { dhcpGroups } from './dhcp.ts';

const DEFAULT_PORT = 8069;

/** One network on which nodes boot. */
export interface BootLink {
  network: string;
  interface: string;
  /** This gateway's own address there, and on a pair its peer's. */
  address: string;
  peer: string | undefined;
  /** The addresses of the hosts that can be armed. */
  hosts: string[];
}

export interface BootServer {
  /** Of our httpd (TCP) and our tftpd (UDP). */
  port: number;
  /** The folder that holds the images and the state of each node. */
  root: string;
  links: BootLink[];
}

/** Undefined unless a cluster has `boot`. */
export function bootServer(inventory: Inventory, gateway: Gateway): BootServer | undefined {
  const links = new Map<string, BootLink>();
  const other = inventory.gateways.find(({ name }) => name !== gateway.name);
  const peers = other ? dhcpGroups(inventory, other) : [];
  for (const { cluster, network, interface: carrier, address, hosts } of dhcpGroups(inventory, gateway)) {
    if (isIpv6(address) || !inventory.clusters.some(({ name, boot }) => name === cluster && boot)) continue;
    const peer = peers.find((group) => group.network === network)?.address;
    const all = [...(links.get(address)?.hosts ?? []), ...hosts.map((host) => host.address)];
    links.set(address, { network, interface: carrier, address, peer, hosts: all });
  }
  if (links.size === 0) return undefined;
  const { port = DEFAULT_PORT, directory = '/var' } = inventory.bootServer ?? {};
  return { port, root: posix.join(directory, 'ocpgw-boot'), links: [...links.values()] };
}
