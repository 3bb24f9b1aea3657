// What was learnt from one cluster, written into an inventory. Whether the result is valid is merge.ts's affair.
import { createHash } from 'node:crypto';
import { isIpv6 } from '../../lib/address.ts';
import type { Cluster, ClusterNode, Inventory, Role, Service } from '../schema.ts';
import { narrow, present } from '../topology/hosts.ts';
import { withHosts } from './front.ts';
import type { Learnt, LearntName, LearntNode, LearntService } from './state.ts';

/** By address first: the inventory may know a node by another name than the cluster does. */
function listedAs(node: LearntNode, { nodes }: Cluster): ClusterNode | undefined {
  return (
    nodes.find(({ address }) => address === node.address) ??
    nodes.find(({ name, hostname }) =>
      hostname && node.hostname ? hostname === node.hostname : name === node.name,
    )
  );
}

/**
 * The nodes, and the names of those that take no traffic. A listed node that the cluster lacks is one of those:
 * it needs its records and the machine config server in order to join.
 */
function nodesOf(cluster: Cluster, learnt: LearntNode[] | undefined) {
  if (!learnt) return { nodes: cluster.nodes, idle: new Set<string>() };
  const nodes = [...cluster.nodes];
  const idle = new Set(nodes.map(({ name }) => name));
  for (const node of learnt) {
    const listed = listedAs(node, cluster);
    const { name } = listed ?? node;
    const address6 = node.address6 ?? listed?.address6;
    const merged = {
      // What only the inventory can say, such as the MAC address, stays.
      ...listed,
      name,
      address: node.address,
      address6,
      role: node.role,
      hostname: listed?.hostname ?? node.hostname,
      drained: listed?.drained ?? false,
    };
    // A second claim to a listed node is appended, and so refused as a duplicate.
    const index = listed ? nodes.indexOf(listed) : -1;
    nodes[index < 0 ? nodes.length : index] = merged;
    idle[node.excluded ? 'add' : 'delete'](name);
  }
  // The control plane stays in the API's pool, or sync could cut its own way to the cluster.
  const rests = ({ name, role }: ClusterNode) => idle.has(name) && role !== 'control-plane';
  return { nodes: nodes.map((node) => (rests(node) ? { ...node, drained: true } : node)), idle };
}

/** Narrows a pool to leave out the idle control-plane nodes, unless it has no others. */
function sparing<Pool extends { nodes?: string[]; roles?: Role[] }>(
  pool: Pool,
  cluster: Cluster,
  idle: Set<string>,
): Pool {
  const all = narrow(cluster, pool);
  const left = all.filter(({ name, role }) => role !== 'control-plane' || !idle.has(name));
  if (left.length === all.length || left.every(({ name }) => idle.has(name))) return pool;
  return { ...pool, roles: undefined, nodes: left.map(({ name }) => name) };
}

function servicesOf({ name: cluster, sync }: Cluster, service: LearntService): Service[] {
  const { source, address, healthPort, affinity, allowFrom } = service;
  const stem = source.slice(source.indexOf('/') + 1).slice(0, 40);
  // The second address of a dual-stack Service needs pools of other names.
  const twin = sync?.services?.range6 && isIpv6(address) ? ' inet6' : '';
  return service.ports.map(({ protocol, port, nodePort }) => {
    const hash = createHash('sha256')
      .update(`${cluster} ${source} ${protocol}${twin}`)
      .digest('hex')
      .slice(0, 6);
    const type = healthPort ? 'http' : protocol === 'udp' ? 'icmp' : 'tcp';
    return {
      name: `${stem}-${port}-${hash}`,
      vip: address,
      port,
      protocol,
      cluster,
      targetPort: nodePort,
      check: { type, port: healthPort, path: healthPort ? '/healthz' : '/', status: 200 },
      mode: affinity ? 'source-hash' : 'round-robin',
      allowFrom,
      publish: false,
    };
  });
}

export function targetsOf({ address, shard }: LearntName, cluster: Cluster): string[] {
  if (address) return [address];
  const router = cluster.shards.find(({ name }) => name === shard);
  return router ? present(router.vip, router.vip6) : present(cluster.ingressVip, cluster.ingressVip6);
}

export function overlay(inventory: Inventory, listed: Cluster, learnt: Learnt): Inventory {
  const { nodes, idle } = nodesOf(listed, learnt.nodes);
  const cluster = { ...listed, nodes };
  cluster.ingress = sparing(listed.ingress, cluster, idle);
  cluster.shards = listed.shards.map((shard) => sparing(shard, cluster, idle));
  const services = [
    ...inventory.services,
    ...(learnt.services ?? []).flatMap((service) => servicesOf(cluster, service)),
  ];
  const records = (learnt.names ?? []).flatMap((entry) =>
    targetsOf(entry, cluster).map((address) => ({ name: entry.name, address, ptr: false })),
  );
  return {
    ...withHosts(inventory, cluster.name, learnt.hosts),
    clusters: inventory.clusters.map((one) => (one.name === cluster.name ? cluster : one)),
    services: services.map((one) => (one.cluster === cluster.name ? sparing(one, cluster, idle) : one)),
    dns: { ...inventory.dns, records: [...inventory.dns.records, ...records] },
  };
}
