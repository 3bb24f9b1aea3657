// Every address lies in its network and has one owner.
import { type AddressRange, inAddressRange, isIpv6, overlap, rangeOf, toNumber } from '../../lib/address.ts';
import type { Path } from '../finding.ts';
import type { Cluster, Inventory } from '../schema.ts';
import { type Draft, each, type Report } from './draft.ts';

interface Network extends AddressRange {
  text: string;
}

function asNetworks(...texts: (string | undefined)[]): Network[] {
  return each(texts).map(([text]) => ({ text, ...rangeOf(text) }));
}

/** The networks that hold a cluster's VIPs. Its hosts may also be in its subnets. */
const networksOf = ({ network, network6 }: Draft<Cluster>) => asNetworks(network, network6);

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

const ownerName = (name: string | undefined, path: Path) => `the address of gateway ${name ?? path.at(-1)}`;

/** Registers a mapping from the gateways' names to their addresses on some networks. */
function addressesByGateway(
  inventory: Draft<Inventory>,
  [given = {}, path]: [Draft<Record<string, string>> | undefined, Path],
  networks: Network[],
  register: Register,
  report: Report,
): void {
  const names = each(inventory.gateways).map(([{ name }]) => name);
  for (const [name, address] of Object.entries(given)) {
    const at = [...path, name];
    if (!names.includes(name) && !names.includes(undefined)) {
      report(at, 'there is no gateway of this name', `use ${names.join(' or ')}`);
    } else if (address) {
      register.claim(address, ownerName(name, at), at);
      register.place(address, networks, at, "give the gateway's own address on that network");
    }
  }
}

/** Where a cluster names no address for a gateway, the gateway's usual one must fit the cluster's network. */
function usualAddresses(
  inventory: Draft<Inventory>,
  cluster: Draft<Cluster>,
  register: Register,
  report: Report,
): void {
  const fix = `give the gateway's own address on that network; for a cluster on another interface, set the cluster's "interface" and "gatewayAddresses"`;
  for (const [gateway, path] of each(inventory.gateways, 'gateways')) {
    if (!gateway.address || Object.hasOwn(cluster.gatewayAddresses ?? {}, gateway.name ?? '')) continue;
    const { network } = cluster;
    const families = each([gateway.address, gateway.address6]).map(([address]) => isIpv6(address));
    if (network && !families.includes(isIpv6(network))) {
      const [family, key] = isIpv6(network) ? ['IPv6', 'address6'] : ['IPv4', 'address'];
      const cause = `the network ${network} is ${family}, and the gateway has no such address`;
      report([...path, key], cause, `give it as "${key}"`);
    }
    for (const key of cluster.loadBalancer ? (['address', 'address6'] as const) : []) {
      if (gateway[key]) register.place(gateway[key], networksOf(cluster), [...path, key], fix);
    }
  }
}

function gatewayAddresses(inventory: Draft<Inventory>, register: Register, report: Report): void {
  for (const [gateway, path] of each(inventory.gateways, 'gateways')) {
    for (const key of ['address', 'address6'] as const) {
      if (gateway[key]) register.claim(gateway[key], ownerName(gateway.name, path), [...path, key]);
    }
  }
  for (const [cluster, path] of each(inventory.clusters, 'clusters')) {
    for (const key of ['gatewayAddresses', 'gatewayAddresses6'] as const) {
      addressesByGateway(inventory, [cluster[key], [...path, key]], networksOf(cluster), register, report);
    }
    for (const [{ network, gatewayAddresses }, at] of each(cluster.subnets, ...path, 'subnets')) {
      const where = [...at, 'gatewayAddresses'];
      addressesByGateway(inventory, [gatewayAddresses, where], asNetworks(network), register, report);
    }
    usualAddresses(inventory, cluster, register, report);
  }
}

/** Registers the addresses that stand under some keys of one object of a cluster. */
function claimsIn(
  cluster: Draft<Cluster>,
  clusterPath: Path,
  register: Register,
  report: Report,
  subnets: Network[] = [],
  fix?: string,
) {
  const networks = [...networksOf(cluster), ...subnets];
  return <T>(object: T, keys: (keyof T & string)[], owner: string, path: Path): string[] =>
    keys.flatMap((key) => {
      const address = object[key];
      if (typeof address !== 'string') return [];
      if (key.endsWith('6') && !cluster.network6 && !isIpv6(cluster.network ?? '')) {
        report(
          [...clusterPath, 'network6'],
          `${address} is IPv6, but the cluster has no IPv6 network`,
          'add "network6"',
        );
      }
      register.place(address, networks, [...path, key], fix);
      register.claim(address, owner, [...path, key]);
      return [address];
    });
}

function hosts(cluster: Draft<Cluster>, path: Path, register: Register, report: Report): void {
  const subnets = asNetworks(...each(cluster.subnets).map(([{ network }]) => network));
  const fix = `use an address inside it, correct the network, or add the host's network to "subnets"`;
  const claim = claimsIn(cluster, path, register, report, subnets, fix);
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
  key: 'routerVip' | 'routerVip6',
  networks: Network[],
  register: Register,
  report: Report,
): void {
  const vip = inventory.carp?.[key];
  if (!vip) return;
  const path = ['carp', key];
  const gateway = inventory.gateways?.find((one) => one?.address === vip || one?.address6 === vip);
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
  if (networks.length > 0 && !networks.some(({ text }) => isIpv6(text) === isIpv6(vip))) {
    report(path, `no cluster has a network of the family of ${vip}`, "use an address in a cluster's network");
  }
  register.place(vip, networks, path);
  register.claim(vip, 'the routerVip', path);
  register.vips.add(vip);
}

function syncRanges(clusters: [Draft<Cluster>, Path][], register: Register, report: Report): AddressRange[] {
  const ranges: AddressRange[] = [];
  const wanted = clusters.flatMap(([cluster, at]) =>
    (['range', 'range6'] as const).flatMap((key) => {
      const text = cluster.sync?.services?.[key];
      return text ? { cluster, text, path: [...at, 'sync', 'services', key] } : [];
    }),
  );
  for (const { cluster, text, path } of wanted) {
    const range = rangeOf(text);
    if (isIpv6(text) && !networksOf(cluster).some((network) => isIpv6(network.text)))
      report(path, 'the cluster has no IPv6 network', 'add "network6"');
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
    if (networks.length > 0 && !isIpv6(vip) && networks.every(({ text }) => isIpv6(text))) {
      report(
        path,
        `${vip} is IPv4, but no cluster has an IPv4 network`,
        "use an address in a cluster's network",
      );
    }
    register.place(vip, networks, path);
    register.claim(vip, 'the VIP of a service', path);
    if (register.owners.get(vip) === 'the VIP of a service') register.vips.add(vip);
  }
  const sites = each(inventory.front?.sites, 'front', 'sites');
  for (const [{ backends }, path] of [...each(inventory.services, 'services'), ...sites]) {
    for (const [backend, at] of each(backends, ...path, 'backends')) {
      if (register.vips.has(backend))
        report(at, `the backend ${backend} is a VIP`, "give the server's own address");
    }
  }
}

function frontVip(
  { front }: Draft<Inventory>,
  networks: Network[],
  register: Register,
  report: Report,
): void {
  if (!front?.vip) return;
  const path = ['front', 'vip'];
  if (networks.length > 0 && !networks.some(({ text }) => isIpv6(text) === isIpv6(front.vip!)))
    report(
      path,
      `no cluster has a network of the family of ${front.vip}`,
      "use an address in a cluster's network",
    );
  register.place(front.vip, networks, path);
  register.claim(front.vip, 'the front address', path);
  register.vips.add(front.vip);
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
  for (const key of ['routerVip', 'routerVip6'] as const)
    routerVip(inventory, key, networks, register, report);
  frontVip(inventory, networks, register, report);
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
