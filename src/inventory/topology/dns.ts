import { contains, isIpv6 } from '../../lib/address.ts';
import { txtData } from '../../lib/domain.ts';
import { Refusal } from '../../lib/errors.ts';
import type { Cluster, Gateway, Inventory, ListedRecord } from '../schema.ts';
import { frontRecords } from './front.ts';
import { addressesOf, domainOf, hostnameOf, hostsOf, ownAddresses, present } from './hosts.ts';
import type { DnsRecord, OtherRecord, Topology, Zone } from './types.ts';

export function buildDns(inventory: Inventory, gateway: Gateway): Topology['dns'] {
  const { dns, services, clusters } = inventory;
  const named = clusters.filter((cluster) => cluster.dns);
  const entries = [
    ...named.flatMap(clusterRecords),
    ...services.flatMap(({ hostname, vip }) => (hostname ? recordsFor(hostname, [vip]) : [])),
    ...frontRecords(inventory).flatMap(({ name, address }) => recordsFor(name, [address])),
    ...addressRecords(dns.records),
  ];
  const others = otherRecords(dns.records);
  if (!dns.enabled || entries.length + others.length === 0)
    return { listen: [], zones: [], records: [], others: [] };
  if (dns.allowFrom?.some((source) => source.endsWith('/0'))) {
    const cause = 'allowing everyone would make the gateway an open resolver';
    throw new Refusal({ place: 'dns.allowFrom', cause, fix: 'list the networks of your clients' });
  }

  const listen = (named.length > 0 ? named : clusters).flatMap((cluster) => [
    ...ownAddresses(cluster, gateway).flatMap((own) => present(own, sharedAddress(inventory, cluster, own))),
    ...(cluster.subnets ?? []).flatMap(({ gatewayAddresses }) => present(gatewayAddresses?.[gateway.name])),
  ]);
  return {
    listen: [...new Set(listen)],
    allowFrom: dns.allowFrom,
    zones: zonesFor(named, entries),
    records: merged(entries),
    others,
  };
}

/** The resolver's address that survives a failover, of the family of the gateway's `own`. */
function sharedAddress({ gateways, carp }: Inventory, cluster: Cluster, own: string): string | undefined {
  const networks = present(cluster.network, cluster.network6);
  const routers = present(carp?.routerVip, carp?.routerVip6).filter((router) =>
    networks.some((network) => contains(network, router)),
  );
  const api = gateways.length > 1 && cluster.loadBalancer ? present(cluster.apiVip, cluster.apiVip6) : [];
  return [...routers, ...api].find((address) => isIpv6(address) === isIpv6(own));
}

export function addressRecords(records: ListedRecord[]): DnsRecord[] {
  return records.flatMap(({ name, address, ptr }) => (address ? { name, address, ptr } : []));
}

export function otherRecords(records: ListedRecord[]): OtherRecord[] {
  const all = records.flatMap(({ name, cname, txt, srv }): OtherRecord | [] => {
    if (cname) return { name, type: 'CNAME', data: `${cname}.` };
    if (txt) return { name, type: 'TXT', data: txtData(txt) };
    return srv ? { name, type: 'SRV', data: `${srv.priority} ${srv.weight} ${srv.port} ${srv.target}.` } : [];
  });
  return [...new Map(all.map((record) => [JSON.stringify(record), record])).values()];
}

function clusterRecords(cluster: Cluster): DnsRecord[] {
  const domain = domainOf(cluster);
  const hosts = hostsOf(cluster);
  const api = present(cluster.apiVip, cluster.apiVip6);
  const ingress = present(cluster.ingressVip, cluster.ingressVip6);
  // A node takes its name from its PTR record, so a single node that is its own API gets no other.
  const ptr = !hosts.some(({ address }) => address === cluster.apiVip);
  return [
    ...['api', 'api-int'].flatMap((name) => recordsFor(`${name}.${domain}`, api, ptr)),
    ...[`*.apps.${domain}`, ...cluster.ingress.hostnames].flatMap((name) => recordsFor(name, ingress)),
    ...cluster.shards.flatMap(({ domain, vip, vip6 }) => recordsFor(`*.${domain}`, present(vip, vip6))),
    ...hosts.flatMap((host) => recordsFor(`${host.name}.${domain}`, addressesOf([host]))),
    ...hosts.flatMap((host) => recordsFor(hostnameOf(host, cluster), addressesOf([host]), true)),
  ];
}

function recordsFor(name: string, addresses: string[], ptr = false): DnsRecord[] {
  return addresses.map((address) => ({ name, address, ptr }));
}

/** A wildcard is a redirect zone, which answers for every name below it with the records at its top. */
function zonesFor(clusters: Cluster[], entries: DnsRecord[]): Zone[] {
  const types = new Map<string, Zone['type']>(clusters.map((cluster) => [domainOf(cluster), 'transparent']));
  for (const { name } of entries) if (name.startsWith('*.')) types.set(name.slice(2), 'redirect');
  return [...types].map(([name, type]) => ({ name, type }));
}

function merged(entries: DnsRecord[]): DnsRecord[] {
  const records = new Map<string, DnsRecord>();
  for (const entry of entries) {
    const name = entry.name.replace(/^\*\./, '');
    const key = `${name} ${entry.address}`;
    records.set(key, { name, address: entry.address, ptr: entry.ptr || records.get(key)?.ptr === true });
  }
  return [...records.values()];
}
