import { contains } from '../../lib/address.ts';
import { Refusal } from '../../lib/errors.ts';
import type { Cluster, Inventory } from '../schema.ts';
import { addressesOf, domainOf, hostnameOf, hostsOf, present } from './hosts.ts';
import type { DnsRecord, Topology, Zone } from './types.ts';

/** `ownAddress` gives the gateway's address on a cluster's network. */
export function buildDns(inventory: Inventory, ownAddress: (cluster: Cluster) => string): Topology['dns'] {
  const { dns, services, clusters } = inventory;
  const named = clusters.filter((cluster) => cluster.dns);
  const entries = [
    ...named.flatMap(clusterRecords),
    ...services.flatMap(({ hostname, vip }) => (hostname ? recordsFor(hostname, [vip]) : [])),
    ...dns.records,
  ];
  if (!dns.enabled || entries.length === 0) return { listen: [], zones: [], records: [] };
  if (dns.allowFrom?.some((source) => source.endsWith('/0'))) {
    const cause = 'allowing everyone would make the gateway an open resolver';
    throw new Refusal({ place: 'dns.allowFrom', cause, fix: 'list the networks of your clients' });
  }

  const listen = (named.length > 0 ? named : clusters).flatMap((cluster) =>
    present(ownAddress(cluster), sharedAddress(inventory, cluster)),
  );
  return {
    listen: [...new Set(listen)],
    allowFrom: dns.allowFrom,
    zones: zonesFor(named, entries),
    records: merged(entries),
  };
}

/** The resolver's address that survives a failover. */
function sharedAddress({ gateways, carp }: Inventory, cluster: Cluster): string | undefined {
  if (carp?.routerVip && contains(cluster.network, carp.routerVip)) return carp.routerVip;
  return gateways.length > 1 && cluster.loadBalancer ? cluster.apiVip : undefined;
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
