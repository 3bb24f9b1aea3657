import { overlap, rangeOf } from '../../lib/address.ts';
import { nearest } from '../../lib/nearest.ts';
import type { Path } from '../finding.ts';
import type { Cluster, Inventory, Subnet } from '../schema.ts';
import { chosenNodes, type Draft, each, type Narrowing, type Report, unique } from './draft.ts';

const RESERVED_NAMES = ['api', 'api-int', 'apps', 'bootstrap'];

export function narrowingRules(
  cluster: Draft<Cluster>,
  narrowing: Narrowing,
  path: Path,
  report: Report,
): void {
  if (narrowing.nodes && narrowing.roles) {
    return report(
      [...path, 'roles'],
      'both nodes and roles are given',
      'choose the nodes in one of the two ways',
    );
  }
  // Nodes that sync will bring are not known yet.
  if (cluster.sync?.nodes || !cluster.nodes) return;
  const known = new Set(cluster.nodes.map((node) => node?.name));
  for (const [name, at] of known.has(undefined) ? [] : each(narrowing.nodes, ...path, 'nodes')) {
    if (known.has(name)) continue;
    const near = nearest(name, [...known].slice(0, 200) as string[]);
    report(
      at,
      `the cluster has no node "${name}"`,
      near ? `did you mean "${near}"?` : 'name one of its nodes',
    );
  }
  if (narrowing.roles?.every(Boolean) && chosenNodes(cluster, narrowing).length === 0) {
    const fix = 'name a role that some node has, or leave "roles" out for all nodes';
    report([...path, 'roles'], `no node has the role ${narrowing.roles.join(' or ')}`, fix);
  }
}

function nodeRules(cluster: Draft<Cluster>, path: Path, report: Report): void {
  const nodes = each(cluster.nodes, ...path, 'nodes');
  unique(nodes, 'name', 'nodes', report);
  if (nodes.length > 0 && cluster.nodes?.every((node) => node?.role && node.role !== 'control-plane')) {
    report(
      [...path, 'nodes'],
      'the cluster has no control-plane node',
      'give at least one the role control-plane',
    );
  }
  const servesIpv6 = cluster.loadBalancer && cluster.network6 && (cluster.apiVip6 ?? cluster.ingressVip6);
  for (const [{ name = 'the node', address6 }, at] of nodes) {
    if (RESERVED_NAMES.includes(name)) {
      const fix = name === 'bootstrap' ? `give its address as the cluster's "bootstrap"` : 'rename the node';
      report([...at, 'name'], `a node cannot be named "${name}": the cluster needs that name in DNS`, fix);
    }
    if (servesIpv6 && !address6) {
      report(
        [...at, 'address6'],
        `the cluster has an IPv6 VIP, but ${name} has no IPv6 address`,
        'add "address6"',
      );
    }
  }
  if (cluster.bootstrap6 && !cluster.bootstrap) {
    report([...path, 'bootstrap'], '"bootstrap6" is given without "bootstrap"', 'give both, or neither');
  }
}

function shardRules(cluster: Draft<Cluster>, path: Path, report: Report): void {
  const shards = each(cluster.shards, ...path, 'shards');
  unique(shards, 'name', 'shards', report);
  for (const [shard, at] of shards) {
    narrowingRules(cluster, shard, at, report);
    const ports = [shard.httpPort, shard.httpsPort, shard.statsPort].filter(Boolean);
    if (new Set(ports).size < ports.length) {
      report(at, 'httpPort, httpsPort and statsPort must differ', 'copy them from the IngressController');
    }
    if (shard.vip6 && cluster.loadBalancer && !chosenNodes(cluster, shard).some((node) => node.address6)) {
      report([...at, 'vip6'], 'no node of the shard has an IPv6 address', 'add "address6" to its nodes');
    }
  }
}

function subnetRules(inventory: Draft<Inventory>, cluster: Draft<Cluster>, path: Path, report: Report): void {
  const earlier = each([cluster.network, cluster.network6]).map(([network]) => network);
  for (const [subnet, at] of each(cluster.subnets, ...path, 'subnets')) {
    const { network, gatewayAddresses } = subnet;
    if (!network) continue;
    const other = earlier.find((one) => overlap(rangeOf(one), rangeOf(network)));
    if (other) report([...at, 'network'], `${network} overlaps ${other}`, 'list each network once');
    earlier.push(network);
    if (!subnet.interface && !gatewayAddresses) continue;
    const fix = 'give both "interface" and "gatewayAddresses", or only the network';
    if (!subnet.interface) report([...at, 'interface'], 'the subnet has no interface', fix);
    for (const [{ name }] of each(inventory.gateways)) {
      if (name && !Object.hasOwn(gatewayAddresses ?? {}, name))
        report([...at, 'gatewayAddresses'], `the subnet has no address for ${name}`, fix);
    }
  }
}

/** Clusters may share a network, but a network is on one interface. */
function linkRules(inventory: Draft<Inventory>, report: Report): void {
  const usual = inventory.gateways?.[0]?.interface;
  const links = each(inventory.clusters, 'clusters')
    .flatMap(([cluster, path]): [Draft<Subnet>, Path][] => [
      [{ network: cluster.network, interface: cluster.interface ?? usual }, path],
      ...each(cluster.subnets, ...path, 'subnets'),
    ])
    .flatMap(([{ network, interface: on }, path]) => (network && on ? [{ network, on, path }] : []))
    .map((link) => ({ ...link, ...rangeOf(link.network) }))
    .sort((a, b) => Number(a.first - b.first) || Number(b.last - a.last));
  let outer = links[0];
  for (const link of links) {
    if (!outer || !overlap(outer, link)) outer = link;
    if (outer.on === link.on) continue;
    report(
      [...link.path, 'network'],
      `${link.network} on ${link.on} overlaps ${outer.network} on ${outer.on}`,
      'give each interface a network of its own',
    );
  }
}

export function clusterRules(inventory: Draft<Inventory>, report: Report): void {
  const clusters = each(inventory.clusters, 'clusters');
  unique(clusters, 'name', 'clusters', report);
  linkRules(inventory, report);
  for (const [cluster, path] of clusters) {
    subnetRules(inventory, cluster, path, report);
    nodeRules(cluster, path, report);
    narrowingRules(cluster, cluster.ingress ?? {}, [...path, 'ingress'], report);
    shardRules(cluster, path, report);
    if (cluster.loadBalancer === false && cluster.ironic) {
      report(
        [...path, 'ironic'],
        'Ironic cannot be served while loadBalancer is false',
        'remove one of the two',
      );
    }
    if (cluster.loadBalancer === false && cluster.ingress?.publish) {
      const cause = 'ingress cannot be published while loadBalancer is false';
      report([...path, 'ingress', 'publish'], cause, 'remove one of the two');
    }
  }
}
