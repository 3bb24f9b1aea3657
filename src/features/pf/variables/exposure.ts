// Who may reach what, as our pf anchors say it.
import { isRelay, servedPools } from '../../../inventory/topology/pools.ts';
import type { Topology } from '../../../inventory/topology/types.ts';
import type { Opening } from '../../feature.ts';
import type { OwnersPf } from '../owner.ts';
import { beyond, linkOf, listedClients } from './admissions.ts';
import { type AnchorTables, pfList, type Tables } from './lists.ts';
import { insideNetworks, wanOf } from './networks.ts';

/** Ports of one address that are open to the same clients. */
interface Listener {
  address: string;
  protocol: string;
  ports: number[];
  /** The table of its only clients. */
  clients: string | undefined;
  /** The sources that are turned away on the WAN: `any`, or the cluster's networks, which are forged there. */
  notFromWan: string;
}

export function exposureVariables(
  topology: Topology,
  owners: OwnersPf,
  openings: Opening[],
  { first: tables, last }: AnchorTables,
) {
  const privatePorts = topology.privatePorts.map(({ name, hosts, ports, allowFrom }) => ({
    hosts: tables.nameOf(hosts, name),
    clients: tables.nameOf(allowFrom, `from_${name}`),
    ports: pfList(ports),
  }));
  const opened = openings.map((opening) =>
    openingVariables(opening, topology, owners, { first: tables, last }),
  );
  const wanPorts = ['egress', ...(owners.egressParents ?? [])];
  const listeners = [
    ...poolListeners(topology, tables),
    ...openings.flatMap((opening) => openingListeners(opening, topology, tables)),
  ].map((listener) => ({ ...listener, ports: pfList(listener.ports) }));

  return {
    wan: pfList(wanOf(topology, owners)),
    egress: pfList(wanPorts),
    egressNames: wanPorts,
    listeners: listeners.filter(({ notFromWan }) => notFromWan),
    restricted: listeners.filter(({ clients }) => clients),
    published: distinct(
      topology.pools
        .filter(({ publish }) => publish)
        .map(({ address, family, protocol, port }) => ({ address, family, protocol, port })),
    ),
    shields: privatePorts,
    openings: opened,
    dns: opened.find(({ name }) => name === 'dns') ?? false,
    relays: distinct(relays(topology, last)),
    loopbackPorts: pfList(topology.pools.flatMap(({ site }) => site?.loopbackPort ?? [])),
  };
}

/** The sites of the front address share their ports, and so their rules. */
const distinct = <T>(rules: T[]) => [...new Map(rules.map((rule) => [JSON.stringify(rule), rule])).values()];

const clientsTable = ({ name, clients }: Opening, tables: Tables) =>
  tables.nameOf(clients, `ocpgw_${name}_clients`);

function openingVariables(opening: Opening, topology: Topology, owners: OwnersPf, tables: AnchorTables) {
  const { name, purpose, protocols, port, addresses, clients, recursesAs } = opening;
  // A cluster's network is passed on its own interface only.
  const links = topology.links.filter(({ network }) => clients.includes(network));
  const listed = beyond(clients, links);
  return {
    name,
    purpose,
    port,
    protocol: pfList(protocols),
    addresses: addresses ? pfList(addresses) : '(self)',
    /** No connection to an address of this gateway alone can outlive a failover. */
    state: addresses ? '' : ' keep state (no-sync)',
    loopback: addresses !== undefined,
    clients: addresses && clientsTable(opening, tables.first),
    links,
    listed: listed.length > 0 ? tables.last.nameOf(listed, `${name}_clients`) : undefined,
    recursesAs: owners.shutsResolverIn ? recursesAs : undefined,
  };
}

/** The pools whose connections end on the gateway. */
function relays(topology: Topology, tables: Tables) {
  return servedPools(topology.pools)
    .filter(isRelay)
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
    const notFromWan = clients && !internal ? pfList(insideNetworks(address, topology)) : 'any';
    const ports = [...(listeners.get(key)?.ports ?? []), port];
    listeners.set(key, { address, protocol, ports, clients, notFromWan });
  }
  return [...listeners.values()];
}

/** On an address that we add, a daemon would answer all whom the owner allows elsewhere, so pf keeps it to our clients. */
function openingListeners(opening: Opening, topology: Topology, tables: Tables): Listener[] {
  const { protocols, port, addresses = [], ownersAddresses = [], listsClients } = opening;
  return addresses.map((address) => {
    const isOwners = ownersAddresses.includes(address);
    return {
      address,
      protocol: pfList(protocols),
      ports: [port],
      clients: isOwners ? undefined : clientsTable(opening, tables),
      notFromWan: listsClients || isOwners ? pfList(insideNetworks(address, topology)) : 'any',
    };
  });
}
