import { isIpv6 } from '../../lib/address.ts';
import { WHY_NO_TLS } from '../explain.ts';
import type { Path } from '../finding.ts';
import type { Cluster, Inventory, Service } from '../schema.ts';
import { narrowingRules } from './clusters.ts';
import { chosenNodes, type Draft, each, reachingNodes, type Report, unique } from './draft.ts';

/** relayd accepts a longer table for a relay, and then fails when it runs. */
export const MAX_RELAY_HOSTS = 32;

function backendRules(
  service: Draft<Service>,
  cluster: Draft<Cluster> | undefined,
  path: Path,
  report: Report,
) {
  const { vip, backends } = service;
  if (backends && (service.cluster ?? service.nodes ?? service.roles)) {
    report([...path, 'backends'], "both backends and a cluster's nodes are given", 'keep one of the two');
  } else if (!backends && !('cluster' in service) && !('backends' in service)) {
    const fix = 'list their addresses in "backends", or name a "cluster" to use its nodes';
    report([...path, 'backends'], 'the service has no backends', fix);
  }
  if (cluster) narrowingRules(cluster, service, path, report);
  if (!vip) return;
  for (const [backend, at] of each(backends, ...path, 'backends')) {
    if (isIpv6(backend) === isIpv6(vip)) continue;
    report(at, `${backend} and the VIP ${vip} are of different families`, 'use one service for each family');
  }
  if (cluster?.nodes?.length === 0 && !cluster.sync?.nodes) {
    report([...path, 'cluster'], 'the cluster lists no nodes', 'list them, or give "backends"');
  } else if (cluster && isIpv6(cluster.network ?? '')) {
    if (!isIpv6(vip))
      report([...path, 'vip'], 'the VIP is IPv4, but the cluster has only IPv6', 'use an IPv6 VIP');
  } else if (cluster && isIpv6(vip) && !chosenNodes(cluster, service).some((node) => node.address6)) {
    report(
      [...path, 'vip'],
      'the VIP is IPv6, but none of the nodes has an IPv6 address',
      'add "address6" to them',
    );
  }
}

function tlsRules(service: Draft<Service>, cluster: Draft<Cluster> | undefined, path: Path, report: Report) {
  if (service.protocol === 'udp') report([...path, 'tls'], 'TLS needs TCP', 'remove "tls" or "protocol"');
  if (service.mode === 'least-states') {
    report(
      [...path, 'mode'],
      'a TLS relay cannot balance by least-states',
      'use round-robin, source-hash or random',
    );
  }
  const count = (cluster ? chosenNodes(cluster, service) : (service.backends ?? [])).length;
  if (count > MAX_RELAY_HOSTS) {
    const cause = `a TLS relay takes at most ${MAX_RELAY_HOSTS} backends, and this one has ${count}`;
    report([...path, 'tls'], cause, 'list fewer, or narrow them with "nodes" or "roles"');
  }
}

export function serviceRules(inventory: Draft<Inventory>, report: Report): void {
  const clusters = new Map(each(inventory.clusters).map(([cluster]) => [cluster.name, cluster]));
  const noTls = new Map<string | undefined, string>();
  for (const { apiVip, apiVip6, ingressVip, ingressVip6 } of clusters.values()) {
    for (const [vip] of each([ingressVip, ingressVip6])) noTls.set(vip, WHY_NO_TLS.ingress);
    for (const [vip] of each([apiVip, apiVip6])) noTls.set(vip, WHY_NO_TLS.api);
  }

  const reachesNodes = reachingNodes(inventory);
  const services = each(inventory.services, 'services');
  unique(services, 'name', 'services', report);
  for (const [service, path] of services) {
    const cluster = service.cluster ? clusters.get(service.cluster) : undefined;
    if (service.cluster && !cluster && !clusters.has(undefined)) {
      const fix = `use one of ${[...clusters.keys()].slice(0, 20).join(', ')}`;
      report([...path, 'cluster'], `there is no cluster "${service.cluster}"`, fix);
    }
    backendRules(service, cluster, path, report);
    if (!service.tls) continue;
    const why = noTls.get(service.vip);
    if (why) report([...path, 'vip'], why, 'give the service a VIP of its own');
    if ((service.targetPort ?? service.port) === 6443 && reachesNodes(service)) {
      report([...path, 'tls'], WHY_NO_TLS.api, 'remove "tls"');
    }
    tlsRules(service, cluster, path, report);
  }
}
