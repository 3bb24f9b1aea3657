// Each site has one target that a relay can serve, and each name one site.
import { inZone } from '../../lib/domain.ts';
import type { Path } from '../finding.ts';
import { NO_PASSTHROUGH, type Site } from '../front-schema.ts';
import type { Inventory } from '../schema.ts';
import { chosenNodes, type Draft, each, hostAddresses, type Report, unique } from './draft.ts';
import { MAX_RELAY_HOSTS } from './services.ts';

/** relayd keeps the files of every keypair open until it has read its whole configuration. */
const MAX_SITES = 32;
/** relayd tries two rules for each name, one after the other, on every request. */
const MAX_NAMES = 1000;
const TARGETS = ['cluster', 'service', 'backends'] as const;
const CLUSTERS_OWN_PORTS = [1936, 6443, 22623, 22624];

/** Why a name cannot go through the front address, or nothing. */
export function whyNotInFront(name: string, { clusters }: Draft<Inventory>): string | undefined {
  if (name.startsWith('oauth-openshift.')) return `OAuth needs TLS passthrough, and ${NO_PASSTHROUGH}`;
  const home = each(clusters).find(([one]) => inZone(name, `apps.${one.name}.${one.baseDomain}`))?.[0];
  return (
    home &&
    `*.apps of cluster ${home.name} stays on its ingress VIP, as OAuth and passthrough Routes need TLS passthrough, and ${NO_PASSTHROUGH}`
  );
}

/** The entry that a key of the site names. */
function named<T extends { name?: string }>(
  list: (T | undefined)[] | undefined,
  name: string | undefined,
  path: Path,
  report: Report,
): T | undefined {
  const entries = each(list).map(([entry]) => entry);
  const names = entries.map((entry) => entry.name);
  if (name && !names.includes(name) && !names.includes(undefined)) {
    const fix =
      names.length > 0 ? `use one of ${names.slice(0, 20).join(', ')}` : 'add it, or remove this key';
    report(path, `there is no ${path.at(-1)} "${name}"`, fix);
  }
  return name ? entries.find((entry) => entry.name === name) : undefined;
}

function keyRules(site: Draft<Site>, path: Path, report: Report): void {
  const [first, second] = TARGETS.filter((key) => site[key] !== undefined);
  if (!first) {
    const fix = 'give it a "cluster", a "service" or "backends"';
    report([...path, 'backends'], 'the site leads nowhere', fix);
  }
  if (second) report([...path, second], `both ${first} and ${second} are given`, 'keep one of the two');
  const needs = { shard: 'cluster', syncDomains: 'cluster', port: 'backends', check: 'backends' } as const;
  for (const [key, needed] of Object.entries(needs)) {
    if (first && site[key as keyof typeof needs] && !site[needed])
      report([...path, key], `"${key}" goes only with "${needed}"`, 'remove it');
  }
  if (site.hostnames?.length === 0 && !site.syncDomains)
    report([...path, 'hostnames'], 'the site has no names', 'list them in "hostnames"');
  if (site.plainHttp === false && !site.tls)
    report([...path, 'tls'], 'the site is served on neither port', 'add "tls", or remove "plainHttp"');
}

function targetRules(site: Draft<Site>, path: Path, inventory: Draft<Inventory>, report: Report): void {
  const cluster = named(inventory.clusters, site.cluster, [...path, 'cluster'], report);
  const shard = cluster && named(cluster.shards, site.shard, [...path, 'shard'], report);
  const service = named(inventory.services, site.service, [...path, 'service'], report);
  if (service?.protocol === 'udp')
    report([...path, 'service'], `service ${service.name} is UDP`, 'name one that speaks HTTP');
  if (service?.tls?.backendCa && !site.tls?.backendCa) {
    const cause = `the backends of service ${service.name} speak TLS`;
    report([...path, 'service'], cause, 'give the site "tls" with the same "backendCa"');
  }
  if (cluster && site.syncDomains && !cluster.sync?.front) {
    const fix = 'add "front: {}" to its "sync" section';
    report([...path, 'syncDomains'], `sync does not publish the Routes of cluster ${cluster.name}`, fix);
  }

  const clusters = each(inventory.clusters).map(([one]) => one);
  const backing = clusters.find(({ name }) => name && name === service?.cluster);
  const backends = site.backends ?? service?.backends ?? [];
  const routers = cluster?.loadBalancer ? chosenNodes(cluster, shard ?? cluster.ingress ?? {}) : undefined;
  const { length } = routers ?? (backing ? chosenNodes(backing, service!) : backends);
  if (length > MAX_RELAY_HOSTS) {
    const cause = `a site takes at most ${MAX_RELAY_HOSTS} backends, and this one has ${length}`;
    report(path, cause, 'list fewer, or narrow the pool that it names with "nodes" or "roles"');
  }
  const port = site.port ?? service?.targetPort ?? 0;
  const reachesNodes =
    backing ?? clusters.flatMap(hostAddresses).some((host) => host && backends.includes(host));
  if (reachesNodes && CLUSTERS_OWN_PORTS.includes(port)) {
    const cause = `port ${port} of a cluster's hosts is never served through the front address`;
    report([...path, service ? 'service' : 'port'], cause, 'use another port');
  }
}

function hostnameRules(sites: [Draft<Site>, Path][], inventory: Draft<Inventory>, report: Report): void {
  const holders = new Map<string, Draft<Site>>();
  for (const [site, path] of sites) {
    for (const [name, at] of each(site.hostnames, ...path, 'hostnames')) {
      const why = whyNotInFront(name, inventory);
      if (why) report(at, `${name} cannot go through the front address: ${why}`, 'choose another name');
      const holder = holders.get(name) ?? site;
      holders.set(name, holder);
      if (holder !== site)
        report(at, `${name} already belongs to site ${holder.name}`, 'keep one of the two');
    }
  }
  if (holders.size > MAX_NAMES)
    report(['front', 'sites'], `the front address takes at most ${MAX_NAMES} names`, 'use wildcards');
}

export function frontRules(inventory: Draft<Inventory>, report: Report): void {
  const sites = each(inventory.front?.sites, 'front', 'sites');
  unique(sites, 'name', 'sites', report);
  if (sites.length > MAX_SITES) {
    const fix = 'list the names that share their backends and certificate in one site';
    report(['front', 'sites'], `the front address takes at most ${MAX_SITES} sites`, fix);
  }
  for (const [site, path] of sites) {
    keyRules(site, path, report);
    targetRules(site, path, inventory, report);
  }
  hostnameRules(sites, inventory, report);
  for (const [{ name, sync }, path] of each(inventory.clusters, 'clusters')) {
    if (!sync?.front || sites.some(([site]) => site.cluster === name && 'syncDomains' in site)) continue;
    const fix = `add a site with "cluster: ${name}" and "syncDomains" to "front"`;
    report([...path, 'sync', 'front'], 'no site takes the names that sync would publish', fix);
  }
}
