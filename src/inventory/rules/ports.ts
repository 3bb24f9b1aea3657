// One listener to an address and port, and some ports to nobody.
import type { Path } from '../finding.ts';
import { ironicPorts } from '../openshift.ts';
import type { Inventory } from '../schema.ts';
import { type Draft, each, reachingNodes, type Report } from './draft.ts';

const WAN = 'the WAN address';
const PRIVATE_PORTS = new Map<number | undefined, string>([
  [22623, 'hands out the credentials of a node to anyone who asks'],
  [22624, 'hands out the credentials of a node to anyone who asks'],
  [1936, "is the routers' statistics port"],
]);

export function portRules(inventory: Draft<Inventory>, report: Report): void {
  const listeners = new Map<string, string>();
  const listen = (on: (string | undefined)[], ports: string[], owner: string, path: Path) => {
    for (const socket of each(on).flatMap(([address]) => ports.map((port) => `${port} on ${address}`))) {
      const earlier = listeners.get(socket) ?? owner;
      listeners.set(socket, earlier);
      if (earlier === owner) continue;
      const fix = socket.endsWith(WAN)
        ? 'publish only one of them, or use another port'
        : 'use another port or VIP';
      report(path, `${owner} cannot have ${socket}: it is taken by ${earlier}`, fix);
    }
  };
  const keepPrivate = (port: number | undefined, path: Path, fix: string) => {
    const why = PRIVATE_PORTS.get(port);
    if (why) report(path, `port ${port} ${why}, so it is never exposed`, fix);
  };

  const ssh = each(inventory.gateways).map(([{ port = 22 }]) => `tcp ${port}`);
  const routers = [inventory.carp?.routerVip, inventory.carp?.routerVip6];
  listen([WAN, ...routers], ssh, "the gateway's sshd", []);
  const dns = inventory.dns?.enabled ? ['tcp 53', 'udp 53'] : [];
  listen(routers, dns, "the gateway's DNS", []);

  const web = ['tcp 80', 'tcp 443'];
  for (const [cluster, path] of each(inventory.clusters, 'clusters')) {
    if (!cluster.loadBalancer) continue;
    const { name = '?', apiVip, apiVip6, ingressVip, ingressVip6 } = cluster;
    listen([apiVip, apiVip6], ['tcp 6443', 'tcp 22623', 'tcp 22624'], `the API of ${name}`, [
      ...path,
      'apiVip',
    ]);
    listen([ingressVip, ingressVip6], web, `the ingress of ${name}`, [...path, 'ingressVip']);
    if (inventory.carp && !inventory.carp.routerVip) listen([apiVip, apiVip6], dns, "the gateway's DNS", []);
    if (
      inventory.carp &&
      !inventory.carp.routerVip6 &&
      (inventory.gateways?.[0]?.address6 ?? cluster.gatewayAddresses6)
    )
      listen([apiVip6], dns, "the gateway's DNS", []);
    if (cluster.ironic) {
      const ports = ironicPorts(cluster.ironic).map((port) => `tcp ${port}`);
      listen([apiVip, apiVip6], ports, `Ironic of ${name}`, [...path, 'ironic']);
    }
    if (cluster.ingress?.publish)
      listen([WAN], web, `the ingress of ${name}`, [...path, 'ingress', 'publish']);

    for (const [shard, at] of each(cluster.shards, ...path, 'shards')) {
      const owner = `shard ${shard.name ?? '?'} of ${name}`;
      listen([shard.vip, shard.vip6], web, owner, [...at, 'vip']);
      if (shard.publish) listen([WAN], web, owner, [...at, 'publish']);
      for (const key of ['httpPort', 'httpsPort'] as const)
        keepPrivate(shard[key], [...at, key], 'use another port');
    }
  }

  const { front } = inventory;
  listen([front?.vip], web, 'the front address', ['front', 'vip']);
  if (front?.publish) listen([WAN], web, 'the front address', ['front', 'publish']);

  const reachesNodes = reachingNodes(inventory);
  for (const [service, path] of each(inventory.services, 'services')) {
    const { name = '?', vip, protocol, port, targetPort = port, publish } = service;
    if (publish) {
      for (const one of [port, targetPort]) keepPrivate(one, [...path, 'publish'], 'remove "publish"');
    } else if (reachesNodes(service) && protocol === 'tcp') {
      const fix = 'remove the service; machineConfig.allowFrom lets more hosts reach 22623 and 22624';
      keepPrivate(targetPort, [...path, targetPort === port ? 'port' : 'targetPort'], fix);
    }
    if (!port || !protocol) continue;
    listen([vip], [`${protocol} ${port}`], `service ${name}`, [...path, 'port']);
    if (publish) listen([WAN], [`${protocol} ${port}`], `service ${name}`, [...path, 'publish']);
  }
}
