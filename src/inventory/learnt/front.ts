// The names that a cluster's Routes and Ingresses publish on the front address.
import { inZone } from '../../lib/domain.ts';
import type { Site } from '../front-schema.ts';
import type { Cluster, Inventory } from '../schema.ts';
import { domainOf, hostnameOf, hostsOf } from '../topology/hosts.ts';
import { whyNotInFront } from '../rules/front.ts';
import { apexOf, covers, definedNames, REDUNDANT } from './limits.ts';
import type { LearntHost } from './state.ts';

/** Of the sites that lead to the name's routers, the one with the longest domain that holds it. */
export function siteFor(
  { name, shard }: LearntHost,
  cluster: string,
  { front }: Inventory,
): Site | undefined {
  return (front?.sites ?? [])
    .filter((site) => site.cluster === cluster && site.shard === shard)
    .flatMap((site) => (site.syncDomains ?? []).map((domain) => ({ site, domain })))
    .filter(({ domain }) => inZone(apexOf(name), domain))
    .sort((a, b) => b.domain.length - a.domain.length)[0]?.site;
}

export function withHosts(inventory: Inventory, cluster: string, hosts: LearntHost[] = []): Inventory {
  const { front } = inventory;
  if (!front) return inventory;
  const sites = front.sites.map((site) => {
    const own = hosts.filter((host) => siteFor(host, cluster, inventory) === site);
    return { ...site, hostnames: [...site.hostnames, ...own.map(({ name }) => name)] };
  });
  return { ...inventory, front: { ...front, sites } };
}

/** Gives the reason why a cluster may not publish a name, or nothing. */
export function hostLimits(inventory: Inventory, cluster: Cluster) {
  const domains = inventory.clusters.map(domainOf);
  const nodes = inventory.clusters.flatMap((one) => hostsOf(one).map((host) => hostnameOf(host, one)));
  const held = [...definedNames(inventory).map(({ name }) => name), ...nodes];
  const taken = new Set<string>();

  return (host: LearntHost) => {
    const { name, shard, needsTls } = host;
    const why = whyNotInFront(name, inventory);
    if (why) return why;
    const site = siteFor(host, cluster.name, inventory);
    if (!site)
      return `${name} is outside the domains allowed for ${shard ? `shard ${shard}` : 'the default routers'}`;
    if (needsTls && !site.tls?.backendCa)
      return `it takes only TLS, and site ${site.name} has no "backendCa" to re-encrypt with`;
    const isSitesOwn = (other: string) => site.hostnames.includes(other);
    if (taken.has(name) || isSitesOwn(name)) return REDUNDANT;
    const rival = held.find((other) => !isSitesOwn(other) && (covers(other, name) || covers(name, other)));
    if (rival) return `${name} would take the place of ${rival}`;
    // Pods search the cluster's domain, so a name there can stand in for any other.
    const home = domains.find((domain) => inZone(apexOf(name), domain) || covers(name, domain));
    if (home) return `${name} overlaps ${home}, which is a cluster's own domain`;
    taken.add(name);
    return undefined;
  };
}
