// Who may reach what, as our pf anchors say it.
import { servedPools } from '../../../inventory/topology/pools.ts';
import type { Topology } from '../../../inventory/topology/types.ts';
import { isIpv6 } from '../../../lib/address.ts';
import type { Site } from '../../types.ts';
import { dnsClients } from '../../unbound/variables.ts';
import { beyond, linkOf, listedClients } from './admissions.ts';
import { type AnchorTables, pfList, type Tables } from './lists.ts';
import { wanOf } from './networks.ts';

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

export function exposureVariables(topology: Topology, site: Site, { first: tables, last }: AnchorTables) {
  const shields = topology.privatePorts.map(({ name, hosts, ports, allowFrom }) => ({
    hosts: tables.nameOf(hosts, name),
    clients: tables.nameOf(allowFrom, `from_${name}`),
    ports: pfList(ports),
  }));
  const { listen } = topology.dns;
  const dns = listen.length > 0 && {
    addresses: pfList(listen),
    clients: tables.nameOf(dnsClients(topology, site), 'ocpgw_dns_clients'),
    ...dnsAdmissions(topology, site, last),
    recursion: site.pf.shutsResolverIn,
  };
  const wanPorts = ['egress', ...(site.egressParents ?? [])];
  const listeners = [
    ...poolListeners(topology, tables),
    ...(dns ? listen.map((address) => dnsListener(address, dns.clients, topology, site)) : []),
  ].map((listener) => ({ ...listener, ports: pfList(listener.ports) }));

  return {
    wan: pfList(wanOf(topology, site)),
    egress: pfList(wanPorts),
    egressNames: wanPorts,
    listeners,
    restricted: listeners.filter(({ clients }) => clients),
    published: topology.pools
      .filter(({ publish }) => publish)
      .map(({ address, family, protocol, port }) => ({ address, family, protocol, port })),
    shields,
    dns,
    relays: relays(topology, last),
  };
}

function dnsAdmissions(topology: Topology, site: Site, tables: Tables) {
  const clients = dnsClients(topology, site);
  const links = topology.links.filter(({ network }) => !isIpv6(network));
  const listed = beyond(clients, topology.links);
  return { links, listed: listed.length > 0 ? tables.nameOf(listed, 'dns_clients') : undefined };
}

/** The services whose TLS ends on the gateway. */
function relays(topology: Topology, tables: Tables) {
  return servedPools(topology.pools)
    .filter(({ tls }) => tls)
    .map((pool) => {
      const { name, address, port, publish } = pool;
      const { interface: carrier, network } = linkOf(address, topology);
      const clients = listedClients(pool, topology);
      const listed = clients.length > 0 ? tables.nameOf(clients, `for_${name}`) : undefined;
      return { address, port, interface: carrier, network, listed, publish };
    });
}

function poolListeners(topology: Topology, tables: Tables): Listener[] {
  const listeners = new Map<string, Listener>();
  for (const { name, address, protocol, port, allowFrom, internal } of topology.pools) {
    const clients = allowFrom && tables.nameOf(allowFrom, `from_${name}`);
    const key = `${address} ${protocol} ${clients}`;
    const notFromWan = clients && !internal ? linkOf(address, topology).network : 'any';
    const ports = [...(listeners.get(key)?.ports ?? []), port];
    listeners.set(key, { address, protocol, ports, clients, notFromWan });
  }
  return [...listeners.values()];
}

/**
 * Where the owner's unbound already answers, its clients are not ours to turn away. On an address that we add,
 * unbound would answer all that the owner allows elsewhere, so pf keeps it to our clients.
 */
function dnsListener(address: string, table: string, topology: Topology, site: Site): Listener {
  const owners = site.unbound.interfaces.some((bound) => bound === address || bound === '0.0.0.0');
  const listed = topology.dns.allowFrom !== undefined;
  return {
    address,
    protocol: '{ tcp udp }',
    ports: [53],
    clients: owners ? undefined : table,
    notFromWan: listed || owners ? linkOf(address, topology).network : 'any',
  };
}
