// The clients from beyond a VIP's own network that the inventory lets in, whatever pf.conf's default is.
import type { Link, Pool, Topology } from '../../../inventory/topology/types.ts';
import { contains, rangeOf } from '../../../lib/address.ts';
import { pfList, type Tables } from './lists.ts';

/** The cluster network that an address lies in. */
export function linkOf(address: string, { links }: Topology): Link {
  return links.find(({ network }) => contains(network, address))!;
}

/** The sources that lie outside these networks. A network has rules of its own, which are tied to its interface. */
export function beyond(sources: string[], links: Link[]): string[] {
  const networks = links.map(({ network }) => rangeOf(network));
  return sources.filter((source) => {
    const { first, last } = rangeOf(source);
    return !networks.some((network) => network.first <= first && last <= network.last);
  });
}

/** A pool's `allowFrom`. Without one, the networks of the cluster that serves it, other than the VIP's own. */
export function listedClients({ address, allowFrom, cluster, members }: Pool, topology: Topology): string[] {
  const homes = members.flatMap(
    (member) => topology.links.find(({ network }) => contains(network, member.address)) ?? [],
  );
  const subnets = topology.subnets.filter((subnet) => subnet.cluster === cluster);
  const serving = cluster ? [...homes, ...subnets].map(({ network }) => network) : [];
  const family = (source: string) => source.includes(':') === address.includes(':');
  return [...new Set(beyond(allowFrom ?? serving, [linkOf(address, topology)]).filter(family))];
}

/**
 * Rules for some of one VIP's `pools`. By then a packet has the backend's address and port, and its tag names only
 * the VIP, so the port tells the pools apart. Where two share that too, the backends do.
 */
export function admissions(chosen: Pool[], pools: Pool[], tables: Tables) {
  const strangers = pools.filter((pool) => !chosen.includes(pool));
  const groups = new Map<string, { protocol: string; backends: string; ports: number[] }>();
  for (const { name, protocol, targetPort, members } of chosen.filter(({ members }) => members.length > 0)) {
    const shared = strangers.some((other) => other.protocol === protocol && other.targetPort === targetPort);
    const addresses = members.map(({ address }) => address);
    const backends = shared ? `<${tables.nameOf(addresses, `to_${name}`)}>` : 'any';
    const key = `${protocol} ${backends}`;
    groups.set(key, { protocol, backends, ports: [...(groups.get(key)?.ports ?? []), targetPort] });
  }
  return [...groups.values()].map((group) => ({ ...group, ports: pfList(group.ports) }));
}

/** The admissions of one VIP's pools, with the table of each one's `clients`. */
export function listedAdmissions(pools: Pool[], topology: Topology, tables: Tables) {
  const byClients = new Map<string, Pool[]>();
  for (const pool of pools) {
    const sources = listedClients(pool, topology);
    if (sources.length === 0) continue;
    const clients = tables.nameOf(sources, `for_${pool.name}`);
    byClients.set(clients, [...(byClients.get(clients) ?? []), pool]);
  }
  return [...byClients].flatMap(([clients, chosen]) =>
    admissions(chosen, pools, tables).map((admission) => ({ ...admission, clients })),
  );
}
