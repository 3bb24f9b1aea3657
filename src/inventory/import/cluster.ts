import { contains, isIpv6 } from '../../lib/address.ts';
import type { Role } from '../schema.ts';
import { namesOf, nodeList, takeName, words } from '../shorthand.ts';
import { present } from '../topology/hosts.ts';
import * as values from '../values.ts';
import type { Clues, ImportedHost } from './documents.ts';
import { readClues } from './files.ts';
import { addressOn, mergeHosts, pairInOrder, settleRoles, shortName } from './hosts.ts';
import { firstFamily, listed, rankedNetworks, subnetsFor } from './networks.ts';
import { type Origins, parsed, type Remarks } from './reader.ts';

export interface ClusterFlags {
  name?: string;
  baseDomain?: string;
  network?: string;
  subnets?: string;
  apiVip?: string;
  ingressVip?: string;
  bootstrap?: string;
  controlPlane?: string;
  workers?: string;
}

function flagName(key: string): string {
  return `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

function flaggedHosts(flags: ClusterFlags, origins: Origins): ImportedHost[] {
  const hostsIn = (key: 'controlPlane' | 'workers', role: Role) =>
    parsed(nodeList, flags[key] ?? '', flagName(key)).map(({ name, address }) => {
      origins.set(address, flagName(key));
      return { place: flagName(key), name, role, addresses: [address], macs: [] };
    });
  return [...hostsIn('controlPlane', 'control-plane'), ...hostsIn('workers', 'worker')];
}

/** The files and the flags, and what is to be said of the way they were read. */
interface Material extends Remarks {
  clues: Clues[];
  flags: ClusterFlags;
}

function flag({ flags, origins }: Material, key: keyof ClusterFlags, parse: (text: string) => string) {
  const value = flags[key] === undefined ? undefined : parsed(parse, flags[key], flagName(key));
  if (value) origins.set(value, flagName(key));
  return value;
}

function first<Key extends keyof Clues>({ clues }: Material, key: Key) {
  return clues.find((clue) => clue[key] !== undefined)?.[key];
}

/** The installer takes a name with dots. All but its first label then join the base domain, which changes no name. */
function identityOf(material: Material) {
  const certain = flag(material, 'name', values.domain) ?? first(material, 'name');
  const whole = certain ?? first(material, 'likelyName');
  if (whole !== certain) material.notes.push(`Took the AgentConfig's name, ${whole}, as the cluster's.`);
  const [name, ...rest] = whole?.split('.') ?? [];
  const base = flag(material, 'baseDomain', values.domain) ?? first(material, 'baseDomain');
  return { name, baseDomain: base && [...rest, base].join('.') };
}

/** The control plane comes first. */
function hostsOf(material: Material): ImportedHost[] {
  const { clues, flags, origins, notes } = material;
  const [size, rendezvous] = [first(material, 'controlPlaneSize'), first(material, 'rendezvous')];
  const flagged = flaggedHosts(flags, origins);
  const filed = mergeHosts(clues.map((clue) => clue.hosts));
  const leased = filed.filter(({ addresses }) => addresses.length === 0);
  if (first(material, 'ownsVips') && flagged.length === 0 && leased.length === filed.length) {
    notes.push(
      "The files tell no node's address, so the nodes get no names: --control-plane and --workers add them.",
    );
    return [];
  }
  if (pairInOrder(flagged, filed).length > 0)
    notes.push('Gave the addresses to the hosts in the order of the files: see that each has its own.');
  if (leased.some(({ mac }) => mac))
    notes.push(
      'The hosts use DHCP. Add "dhcp: true" to the cluster to have the gateway give them their addresses.',
    );

  const hosts = mergeHosts([flagged, filed]);
  if (size === 1 && rendezvous && hosts.length <= 1) {
    (hosts[0] ??= { place: origins.get(rendezvous)!, addresses: [], macs: [] }).addresses.push(rendezvous);
  }
  settleRoles(hosts, size, rendezvous);
  return hosts.sort((a, b) => Number(b.role === 'control-plane') - Number(a.role === 'control-plane'));
}

/** The networks of the plain keys and of those that end in 6, each with the cluster's own at its head. */
function networksOf(material: Material, hosts: ImportedHost[]) {
  const { clues, flags } = material;
  const given = flag(material, 'network', values.network);
  const extra = words(flags.subnets ?? '').map((word) => parsed(values.network, word, '--subnets'));
  const family = firstFamily(clues, given);
  const ranked = (version: 4 | 6) =>
    rankedNetworks(clues, version, [
      ...present(flag(material, 'apiVip', values.address)),
      ...listed(clues, 'apiVips', version),
      ...present(first(material, 'rendezvous')),
      ...listed(clues, 'routers', version),
      ...(hosts[0]?.addresses ?? []),
    ]);
  const joined = (version: 4 | 6, [own, ...rest]: string[]) =>
    own ? [...new Set([own, ...extra.filter((one) => isIpv6(one) === (version === 6)), ...rest])] : [];
  return {
    family,
    extra,
    plain: joined(family, [...present(given), ...ranked(family)]),
    second: family === 4 ? joined(6, ranked(6)) : [],
  };
}

/** As much of a cluster as the files and the flags tell. A flag outranks the files. */
export function importCluster(paths: string[], flags: ClusterFlags = {}) {
  const origins: Origins = new Map();
  const notes: string[] = [];
  const clues = readClues(paths, { origins, notes });
  const material = { clues, flags, origins, notes };
  const { name, baseDomain } = identityOf(material);
  const hosts = hostsOf(material);
  const { family, extra, plain, second } = networksOf(material, hosts);
  const [[network], [network6]] = [plain, second];
  const sixth = (key: 'apiVips' | 'ingressVips' | 'bootstrap') =>
    family === 4 ? listed(clues, key, 6)[0] : undefined;

  const taken = new Set(hosts.map(shortName));
  const names = namesOf(
    hosts.map((host) => host.name ?? takeName(name ?? 'node', host.role ?? 'worker', taken)),
    `${name}.${baseDomain}`,
  );
  const nodes = hosts.map(({ addresses, macByAddress, mac, role }, index) => {
    const address = addressOn(addresses, plain, family);
    const address6 = network6 && addressOn(addresses, second, 6);
    return { ...names[index]!, address, address6, mac: macByAddress?.[address ?? ''] ?? mac, role };
  });
  const apiVip = flag(material, 'apiVip', values.address) ?? listed(clues, 'apiVips', family)[0];
  const ingressVip = flag(material, 'ingressVip', values.address) ?? listed(clues, 'ingressVips', family)[0];
  const bootstrap =
    flag(material, 'bootstrap', values.address) ??
    addressOn(listed(clues, 'bootstrap', family), plain, family);
  const bootstrap6 = bootstrap && sixth('bootstrap');

  const addresses = [
    ...present(bootstrap, bootstrap6),
    ...nodes.flatMap((node) => present(node.address, node.address6)),
  ];
  const subnets = [...new Set([...extra, ...subnetsFor(addresses, plain), ...subnetsFor(addresses, second)])];
  for (const unused of first(material, 'machineNetworks') ?? []) {
    if (![network, network6, ...subnets].includes(unused) && !flags.network)
      notes.push(`No known host is in ${unused}, so it is left out: --subnets adds it.`);
  }

  const controlPlaneSize = first(material, 'controlPlaneSize');
  const ownsVips = first(material, 'ownsVips');
  // While a bootstrap host serves the API, its name must lead there and then to the node, which takes a balancer.
  const direct = nodes.length === 1 && (controlPlaneSize ?? 1) === 1 && !apiVip && !ingressVip && !bootstrap;
  if (ownsVips) notes.push('The cluster holds its VIPs itself, so the gateway serves only its names.');
  else if (direct && !clues.some(({ selfInstalling }) => selfInstalling))
    notes.push('The names point at the node. If it is installed from a bootstrap host, add --bootstrap.');
  const willing = nodes.filter((_, index) => !hosts[index]!.excluded).map((node) => node.name);

  return {
    cluster: {
      name,
      baseDomain,
      network,
      network6,
      subnets: subnets.length > 0 ? subnets.map((one) => ({ network: one })) : undefined,
      loadBalancer: direct || ownsVips ? false : undefined,
      apiVip,
      apiVip6: sixth('apiVips'),
      ingressVip,
      ingressVip6: sixth('ingressVips'),
      bootstrap,
      bootstrap6,
      ironic: first(material, 'ironic') && !direct ? {} : undefined,
      nodes,
      ingress: willing.length > 0 && willing.length < nodes.length ? { nodes: willing } : undefined,
    },
    /** Where each node was found. */
    places: hosts.map(({ place }) => place),
    /** How many control-plane nodes the inventory must list. */
    controlPlaneSize: ownsVips ? 0 : controlPlaneSize,
    router: listed(clues, 'routers', family).find((address) => network && contains(network, address)),
    origins,
    notes: [...new Set(notes)],
  };
}

export type Imported = ReturnType<typeof importCluster>;
