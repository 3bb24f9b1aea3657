// The front address: a pool for each site and port, and the names that lead to each.
import { inZone } from '../../lib/domain.ts';
import type { Front, Site } from '../front-schema.ts';
import type { Inventory } from '../schema.ts';
import { domainOf, familyOf } from './hosts.ts';
import { poolName } from './names.ts';
import type { Check, FrontNames, Pool } from './types.ts';

/** A site that is re-encrypted has a relay of its own on loopback, as `with tls` holds for a whole relay. */
const FIRST_LOOPBACK_PORT = 62000;
/** Seconds. A WebSocket may be silent for as long as OpenShift's routers allow. */
const IDLE_TIMEOUT = 3600;

/** Where a site's requests go, and the pool whose health checks it shares, if there is one. */
type Target = Pick<Pool, 'cluster' | 'members' | 'targetPort' | 'check' | 'follows' | 'mode'>;

/** The name of a site's certificate among the secrets. A service's name has no dot. */
export const siteKeypair = (site: string) => `site.${site}`;

/** Whose certificate this is, for people. */
export const certificateOwner = (keypair: string) =>
  keypair.includes('.') ? keypair.replace('.', ' ') : `service ${keypair}`;

/** Every name of the front address, with that address. */
export function frontRecords({ front }: Inventory): { name: string; address: string }[] {
  if (!front) return [];
  return front.sites.flatMap(({ hostnames }) => hostnames.map((name) => ({ name, address: front.vip })));
}

function sharing({ name, cluster, members, targetPort, check, follows, mode }: Pool): Target {
  // A relay cannot count states.
  const relayMode = mode === 'least-states' ? 'round-robin' : mode;
  return { cluster, members, targetPort, check, follows: follows ?? name, mode: relayMode };
}

function servers(addresses: string[], port: number, check: Omit<Check, 'port'> = { type: 'tcp' }): Target {
  return {
    members: addresses.map((address) => ({ name: address, address, drained: false })),
    targetPort: port,
    check: check.type.startsWith('http') ? { ...check, port } : { type: check.type, port },
    mode: 'round-robin',
  };
}

function targetOf(site: Site, encrypted: boolean, { clusters }: Inventory, pools: Pool[]): Target {
  const port = encrypted ? 443 : 80;
  if (site.backends) return servers(site.backends, site.port ?? port, site.check);
  if (site.service) return sharing(pools.find(({ name }) => name === poolName(site.service!, 'tcp'))!);
  const cluster = clusters.find(({ name }) => name === site.cluster)!;
  const vip = cluster.shards.find(({ name }) => name === site.shard)?.vip ?? cluster.ingressVip;
  const routers = pools.find((pool) => pool.kind === 'ingress' && pool.address === vip && pool.port === port);
  // A cluster that holds its own VIPs is reached through them.
  return routers ? sharing(routers) : servers([vip], port);
}

/** Routers take plain HTTP beside TLS. Any other backend has one port, and what is encrypted there stays so. */
function portsOf({ tls, plainHttp, cluster }: Site): number[] {
  return [...(plainHttp && (cluster || !tls?.backendCa) ? [80] : []), ...(tls ? [443] : [])];
}

function sitePools(site: Site, index: number, front: Front, inventory: Inventory, others: Pool[]): Pool[] {
  const pools: Pool[] = [];
  for (const port of portsOf(site)) {
    const reencrypt = port === 443 && site.tls?.backendCa !== undefined;
    const target = targetOf(site, reencrypt, inventory, others);
    pools.push({
      ...target,
      name: poolName(site.name, `front${port}`),
      kind: 'service',
      address: front.vip,
      family: familyOf(front.vip),
      protocol: 'tcp',
      port,
      follows: target.follows ?? (reencrypt ? undefined : pools[0]?.name),
      // Behind the relay on loopback every client has the same address.
      mode: reencrypt ? 'round-robin' : target.mode,
      idleTimeout: IDLE_TIMEOUT,
      sourceNat: 'on-link',
      allowFrom: front.allowFrom,
      publish: front.publish,
      tls:
        port === 443
          ? { service: siteKeypair(site.name), reencrypt, websockets: true, maxBodyMb: front.maxBodyMb }
          : undefined,
      site: {
        name: site.name,
        relay: `front_${port}`,
        hostnames: site.hostnames,
        loopbackPort: reencrypt ? FIRST_LOOPBACK_PORT + index : undefined,
      },
    });
  }
  return pools;
}

/** `others` are the clusters' and the services' pools. The order is the one in which relayd.conf uses the tables. */
export function frontPools(inventory: Inventory, others: Pool[]): Pool[] {
  const { front } = inventory;
  const rank = ({ site, port }: Pool) => (site?.loopbackPort ? 0 : port);
  return (front?.sites ?? [])
    .flatMap((site, index) => sitePools(site, index, front!, inventory, others))
    .sort((a, b) => rank(a) - rank(b));
}

/** A name of its own comes before any wildcard, and a longer wildcard before a shorter one. */
const precedence = (name: string) => (name.startsWith('*.') ? name.length : Number.MAX_SAFE_INTEGER);

export function frontNames({ front, clusters }: Inventory): FrontNames | undefined {
  if (!front) return undefined;
  const names = front.sites.flatMap((site) => site.hostnames.map((name) => ({ name, site: site.name })));
  // A wildcard above a cluster's domain must not lead to its console and everything else under *.apps.
  const closed = clusters
    .map(domainOf)
    .filter((domain) => names.some(({ name }) => name.startsWith('*.') && inZone(domain, name.slice(2))))
    .map((domain) => ({ name: `*.${domain}` }));
  return {
    maxBodyMb: front.maxBodyMb,
    names: [...names, ...closed].sort((a, b) => precedence(b.name) - precedence(a.name)),
  };
}
