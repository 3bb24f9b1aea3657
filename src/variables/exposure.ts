// Who may reach what, as pf's anchor says it.
import type { Site } from '../site/types.ts';
import type { Topology } from '../topology/types.ts';
import { wanOf } from './networks.ts';
import { pfList, type Tables } from './pf-lists.ts';
import { dnsClients } from './unbound.ts';

/** Ports of one address that are open to the same clients. */
interface Listener {
  address: string;
  protocol: string;
  ports: number[];
  /** The table of its only clients. */
  clients: string | undefined;
  /** The sources that are turned away on the WAN: `any`, or the cluster network, which is forged there. */
  notFromWan: string;
}

export function exposureVariables(topology: Topology, site: Site, tables: Tables) {
  const shields = topology.shields.map(({ name, hosts, ports, allowFrom }) => ({
    hosts: tables.nameOf(hosts, name),
    clients: tables.nameOf(allowFrom, `from_${name}`),
    ports: pfList(ports),
  }));
  const { listen } = topology.dns;
  const dns = listen.length > 0 && {
    addresses: pfList(listen),
    clients: tables.nameOf(dnsClients(topology, site), 'ocpgw_dns_clients'),
  };
  const listeners = [
    ...poolListeners(topology, tables),
    ...(dns ? listen.map((address) => dnsListener(address, dns.clients, topology, site)) : []),
  ].map((listener) => ({ ...listener, ports: pfList(listener.ports) }));

  return {
    wan: pfList(wanOf(topology, site)),
    egress: pfList(['egress', ...(site.egressParents ?? [])]),
    listeners,
    restricted: listeners.filter(({ clients }) => clients),
    published: topology.pools
      .filter(({ publish }) => publish)
      .map(({ address, family, protocol, port }) => ({ address, family, protocol, port })),
    shields,
    dns,
  };
}

function poolListeners(topology: Topology, tables: Tables): Listener[] {
  const listeners = new Map<string, Listener>();
  for (const { name, address, protocol, port, allowFrom, internal } of topology.pools) {
    const clients = allowFrom && tables.nameOf(allowFrom, `from_${name}`);
    const key = `${address} ${protocol} ${clients}`;
    const notFromWan = clients && !internal ? networkOf(address, topology) : 'any';
    const ports = [...(listeners.get(key)?.ports ?? []), port];
    listeners.set(key, { address, protocol, ports, clients, notFromWan });
  }
  return [...listeners.values()];
}

/** Where the owner's unbound already answers, its clients are not ours to turn away. */
function dnsListener(address: string, table: string, topology: Topology, site: Site): Listener {
  const owners = site.unbound.interfaces.some((bound) => bound === address || bound === '0.0.0.0');
  const listed = topology.dns.allowFrom !== undefined;
  return {
    address,
    protocol: '{ tcp udp }',
    ports: [53],
    clients: listed && !owners ? table : undefined,
    notFromWan: listed || owners ? networkOf(address, topology) : 'any',
  };
}

function networkOf(address: string, { vips, links }: Topology): string {
  return [...vips, ...links].find((holder) => holder.address === address)!.network;
}
