// Every address lies in its network and has one owner.
import { type AddressRange, inAddressRange, isIpv6, overlap, rangeOf, toNumber } from '../../lib/address.ts';
import type { Path } from '../finding.ts';
import type { Cluster, Inventory } from '../schema.ts';
import { type Draft, each, type Report } from './draft.ts';

interface Network extends AddressRange {
  text: string;
}

function networksOf(cluster: Draft<Cluster>): Network[] {
  return each([cluster.network, cluster.network6]).map(([text]) => ({ text, ...rangeOf(text) }));
}

class Register {
  /** Address to its owner, in words. */
  readonly owners = new Map<string, string>();
  /** The addresses that the gateways will hold. */
  readonly vips = new Set<string>();
  private readonly report: Report;

  constructor(report: Report) {
    this.report = report;
  }

  claim(address: string, owner: string, path: Path): void {
    const earlier = this.owners.get(address) ?? owner;
    this.owners.set(address, earlier);
    if (earlier === owner) return;
    this.report(
      path,
      `${owner} cannot be ${address}: that is already ${earlier}`,
      'choose an unused address',
    );
  }

  /** Whether a host can have this address in one of the networks. */
  place(address: string, networks: Network[], path: Path, fix?: string): void {
    const value = toNumber(address);
    const network = networks.find(({ first, last }) => first <= value && value <= last);
    if (!network) {
      const names = new Set(
        networks.map(({ text }) => text).filter((text) => isIpv6(text) === isIpv6(address)),
      );
      if (names.size === 0) return;
      const cause = `${address} is outside the network ${[...names].slice(0, 5).join(' and ')}`;
      this.report(path, cause, fix ?? 'use an address inside it, or correct the network');
    } else if (value === network.first || (value === network.last && !isIpv6(address))) {
      const cause = `${address} is the ${value === network.first ? 'network' : 'broadcast'} address of ${network.text}`;
      this.report(path, cause, 'use an address that a host can have');
    }
  }
}

function gatewayAddresses(inventory: Draft<Inventory>, register: Register, report: Report): void {
  const gateways = each(inventory.gateways, 'gateways');
  const owner = (name: string | undefined, path: Path) => `the address of gateway ${name ?? path.at(-1)}`;
  for (const [{ name, address }, path] of gateways) {
    if (address) register.claim(address, owner(name, path), [...path, 'address']);
  }
  const names = gateways.map(([{ name }]) => name);
  for (const [cluster, at] of each(inventory.clusters, 'clusters')) {
    const given = cluster.gatewayAddresses ?? {};
    for (const name of Object.keys(given)) {
      if (names.includes(name) || names.includes(undefined)) continue;
      report(
        [...at, 'gatewayAddresses', name],
        'there is no gateway of this name',
        `use ${names.join(' or ')}`,
      );
    }
    for (const [gateway, path] of gateways) {
      const own = gateway.name !== undefined && Object.hasOwn(given, gateway.name);
      const address = own ? given[gateway.name!] : gateway.address;
      const where = own ? [...at, 'gatewayAddresses', gateway.name!] : [...path, 'address'];
      if (!address || !(own || cluster.loadBalancer)) continue;
      register.claim(address, owner(gateway.name, path), where);
      const fix = `give the gateway's own address on that network; for a cluster on another interface, set the cluster's "interface" and "gatewayAddresses"`;
      register.place(address, networksOf(cluster), where, fix);
    }
  }
}

/** Registers the addresses that stand under some keys of one object of a cluster. */
function claimsIn(cluster: Draft<Cluster>, clusterPath: Path, register: Register, report: Report) {
  const networks = networksOf(cluster);
  return <T>(object: T, keys: (keyof T & string)[], owner: string, path: Path): string[] =>
    keys.flatMap((key) => {
      const address = object[key];
      if (typeof address !== 'string') return [];
      if (isIpv6(address) && !cluster.network6) {
        report(
          [...clusterPath, 'network6'],
          `${address} is IPv6, but the cluster has no IPv6 network`,
          'add "network6"',
        );
      }
      register.place(address, networks, [...path, key]);
      register.claim(address, owner, [...path, key]);
      return [address];
    });
}

function hosts(cluster: Draft<Cluster>, path: Path, register: Register, report: Report): void {
  const claim = claimsIn(cluster, path, register, report);
  const of = `of cluster ${cluster.name ?? path.at(-1)}`;
  for (const [node, at] of each(cluster.nodes, ...path, 'nodes')) {
    claim(node, ['address', 'address6'], `the address of node ${node.name ?? at.at(-1)} ${of}`, at);
  }
  claim(cluster, ['bootstrap', 'bootstrap6'], `the bootstrap host ${of}`, path);
}

function clusterVips(cluster: Draft<Cluster>, path: Path, register: Register, report: Report): void {
  const claim = claimsIn(cluster, path, register, report);
  const of = `of cluster ${cluster.name ?? path.at(-1)}`;
  const vips = claim(cluster, ['apiVip', 'apiVip6', 'ingressVip', 'ingressVip6'], `a VIP ${of}`, path);
  for (const [shard, at] of each(cluster.shards, ...path, 'shards')) {
    vips.push(...claim(shard, ['vip', 'vip6'], `the VIP of shard ${shard.name ?? at.at(-1)} ${of}`, at));
  }
  for (const vip of vips) register.vips.add(vip);
}

function routerVip(
  inventory: Draft<Inventory>,
  networks: Network[],
  register: Register,
  report: Report,
): void {
  const vip = inventory.carp?.routerVip;
  if (!vip) return;
  const path = ['carp', 'routerVip'];
  const gateway = inventory.gateways?.find((gateway) => gateway?.address === vip);
  if (gateway) {
    const { name = 'the gateway', interface: link = 'IF' } = gateway;
    const steps = [
      `from the console of ${name}, as this cuts every connection to ${vip}:`,
      `1. put a free address in place of ${vip} in /etc/hostname.${link}, and in any daemon that listens on it`,
      `2. reboot ${name}`,
      `3. write the new address as its "address" (and "host") in the inventory, and apply: CARP brings ${vip} back`,
    ];
    report(
      path,
      `routerVip ${vip} is the address of ${name}, and ocpgw never re-addresses a gateway`,
      steps.join('\n'),
    );
  }
  register.place(vip, networks, path);
  register.claim(vip, 'the routerVip', path);
  register.vips.add(vip);
}

function syncRanges(clusters: [Draft<Cluster>, Path][], register: Register, report: Report): AddressRange[] {
  const ranges: AddressRange[] = [];
  for (const [cluster, at] of clusters) {
    const text = cluster.sync?.services?.range;
    if (!text) continue;
    const path = [...at, 'sync', 'services', 'range'];
    const range = rangeOf(text);
    if (isIpv6(text) && !cluster.network6) report(path, 'the cluster has no IPv6 network', 'add "network6"');
    for (const end of text.split('-')) register.place(end, networksOf(cluster), path);
    const taken = [...register.owners].find(([address]) => inAddressRange(range, address));
    if (taken) report(path, `the range holds ${taken[0]}, which is ${taken[1]}`, 'choose unused addresses');
    if (ranges.some((other) => overlap(other, range))) {
      report(path, 'the range overlaps that of another cluster', 'give each cluster its own');
    }
    ranges.push(range);
  }
  return ranges;
}

function serviceVips(
  inventory: Draft<Inventory>,
  networks: Network[],
  register: Register,
  report: Report,
): void {
  for (const [{ vip }, at] of each(inventory.services, 'services')) {
    // A service may share any VIP; the port rules keep them apart.
    if (!vip || register.vips.has(vip)) continue;
    const path = [...at, 'vip'];
    if (isIpv6(vip) && !networks.some(({ text }) => isIpv6(text))) {
      report(path, `${vip} is IPv6, but no cluster has an IPv6 network`, 'add "network6" to the cluster');
    }
    register.place(vip, networks, path);
    register.claim(vip, 'the VIP of a service', path);
    if (register.owners.get(vip) === 'the VIP of a service') register.vips.add(vip);
  }
  for (const [{ backends }, path] of each(inventory.services, 'services')) {
    for (const [backend, at] of each(backends, ...path, 'backends')) {
      if (register.vips.has(backend))
        report(at, `the backend ${backend} is a VIP`, "give the server's own address");
    }
  }
}

export function addressRules(inventory: Draft<Inventory>, report: Report): void {
  const register = new Register(report);
  const clusters = each(inventory.clusters, 'clusters');
  const networks = clusters.every(([{ network }]) => network)
    ? clusters.flatMap(([one]) => networksOf(one))
    : [];

  gatewayAddresses(inventory, register, report);
  for (const [cluster, path] of clusters) hosts(cluster, path, register, report);
  // Without our load balancer a VIP is only where names point: a node, or a machine anywhere.
  for (const [{ loadBalancer, apiVip, apiVip6, ingressVip, ingressVip6 }] of clusters) {
    for (const [vip] of loadBalancer ? [] : each([apiVip, apiVip6, ingressVip, ingressVip6])) {
      if (!register.owners.has(vip)) register.owners.set(vip, 'the address of another load balancer');
    }
  }
  for (const [cluster, path] of clusters)
    if (cluster.loadBalancer) clusterVips(cluster, path, register, report);
  routerVip(inventory, networks, register, report);
  const ranges = syncRanges(clusters, register, report);
  serviceVips(inventory, networks, register, report);

  for (const [{ address }, path] of each(inventory.carp?.vips, 'carp', 'vips')) {
    if (!address || register.vips.has(address) || ranges.some((range) => inAddressRange(range, address)))
      continue;
    report(
      [...path, 'address'],
      `${address} is not a VIP of this inventory`,
      'correct it, or remove the entry',
    );
  }
}
