// What OpenShift requires of a load balancer.
import { ironicPorts, ROUTER_STATS_PORT } from '../openshift.ts';
import type { Cluster, Shard } from '../schema.ts';
import {
  addressesOf,
  bootstrapOf,
  type ClusterHost,
  familyOf,
  hostsOf,
  membersBehind,
  narrow,
  networksOf,
  present,
} from './hosts.ts';
import { poolName } from './names.ts';
import type { Check, Pool, PrivatePorts } from './types.ts';

const PRIVATE_PORTS = [ROUTER_STATS_PORT, 22623, 22624];

/** The SHA-1 of "ok". The API refuses an anonymous HEAD, and relayd sends GET only to compare a digest. */
const READY_DIGEST = '7a85f4764bbd6daf1c3545efbbf0f279a6dc0beb';

/** The default routers, or a shard's. */
type Routers = Omit<Shard, 'name' | 'domain'>;

/** `scripted` says whether the check script probes the default routers. */
export function clusterPools(cluster: Cluster, scripted: boolean): Pool[] {
  const { name, ingress, ingressVip: vip, ingressVip6: vip6 } = cluster;
  const routers = { ...ingress, vip, vip6, httpPort: 80, httpsPort: 443, statsPort: ROUTER_STATS_PORT };
  return [
    ...present(cluster.apiVip, cluster.apiVip6).flatMap((vip) => controlPlanePools(cluster, vip)),
    ...ingressPools(cluster, name, routers, scripted),
    ...cluster.shards.flatMap((shard) => ingressPools(cluster, `${name}.${shard.name}`, shard, false)),
  ];
}

/** Ignition hands out credentials and the routers' statistics are private, on the nodes as on the VIP. */
export function privatePortsOf(cluster: Cluster): PrivatePorts {
  return {
    name: poolName(cluster.name, 'hosts'),
    hosts: addressesOf(hostsOf(cluster)),
    ports: [...new Set([...PRIVATE_PORTS, ...cluster.shards.map(({ statsPort }) => statsPort)])],
    allowFrom: withOwnHosts(cluster, cluster.machineConfig.allowFrom),
  };
}

function controlPlanePools(cluster: Cluster, vip: string): Pool[] {
  const hosts = [...narrow(cluster, { roles: ['control-plane'] }), ...bootstrapOf(cluster)];
  const pool = (role: string, kind: Pool['kind'], check: Check, allowFrom?: string[]): Pool => ({
    ...behind(cluster, vip, hosts, allowFrom),
    name: nameFor(cluster, vip, cluster.name, role),
    kind,
    port: check.port,
    targetPort: check.port,
    check,
    mode: 'round-robin',
    publish: false,
  });
  const { plainHttp, allowFrom } = cluster.machineConfig;
  const healthz = { path: '/healthz', status: 200 };
  // A host that is being inspected has an address that the inventory may not list, so whole networks are let in.
  const provisioning = ({ allowFrom, inspector }: NonNullable<Cluster['ironic']>) =>
    ironicPorts({ inspector }).map((port, index): Pool => ({
      ...pool(index === 0 ? 'ironic' : 'inspect', 'ironic', { type: 'tcp', port }),
      allowFrom: [...networksOf(cluster), ...allowFrom],
      mode: 'source-hash',
    }));
  return [
    pool(
      'api',
      'api',
      { type: 'https', port: 6443, path: '/readyz', digest: READY_DIGEST },
      cluster.api.allowFrom,
    ),
    pool('mcs', 'machine-config', { type: 'https', port: 22623, ...healthz }, allowFrom),
    ...(plainHttp
      ? [pool('mcs_http', 'machine-config', { type: 'http', port: 22624, ...healthz }, allowFrom)]
      : []),
    ...(cluster.ironic ? provisioning(cluster.ironic) : []),
  ];
}

function ingressPools(cluster: Cluster, owner: string, routers: Routers, scripted: boolean): Pool[] {
  return present(routers.vip, routers.vip6).flatMap((vip) => {
    const http: Pool = {
      ...behind(cluster, vip, narrow(cluster, routers), routers.allowFrom),
      name: nameFor(cluster, vip, owner, 'http'),
      kind: 'ingress',
      port: 80,
      targetPort: routers.httpPort,
      check: {
        type: scripted ? 'script' : 'http',
        port: routers.statsPort,
        path: '/healthz/ready',
        status: 200,
      },
      mode: 'source-hash',
      publish: routers.publish && vip === routers.vip,
    };
    const name = nameFor(cluster, vip, owner, 'https');
    return [http, { ...http, name, port: 443, targetPort: routers.httpsPort, follows: http.name }];
  });
}

function behind(cluster: Cluster, vip: string, hosts: ClusterHost[], allowFrom?: string[]) {
  return {
    cluster: cluster.name,
    address: vip,
    family: familyOf(vip),
    protocol: 'tcp' as const,
    members: membersBehind(vip, hosts),
    idleTimeout: cluster.idleTimeout,
    sourceNat: cluster.sourceNat,
    allowFrom: allowFrom && withOwnHosts(cluster, allowFrom),
  };
}

/** A cluster calls its own VIPs, so no list may lock its hosts out. */
function withOwnHosts(cluster: Cluster, sources: string[]): string[] {
  return [...addressesOf(hostsOf(cluster)), ...sources];
}

/** The pools of a cluster's second family end in 6. */
function nameFor({ network }: Cluster, vip: string, owner: string, role: string): string {
  return poolName(owner, familyOf(vip) === familyOf(network) ? role : `${role}6`);
}
