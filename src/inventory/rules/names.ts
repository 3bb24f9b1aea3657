// No extra name may take over one that a cluster needs.
import { isIpv6 } from '../../lib/address.ts';
import type { Path } from '../finding.ts';
import type { Inventory } from '../schema.ts';
import { type Draft, each, hostAddresses, type Report } from './draft.ts';

const MAX_NAME = 253;

interface Claim {
  name: string | undefined;
  address: string | undefined;
  path: Path;
  /** An entry of dns.records. Several of those may give one name several addresses. */
  listed?: boolean;
}

/** The names that the clusters need, each with what it is for. */
function reservedNames(inventory: Draft<Inventory>, report: Report): Map<string, string> {
  const reserved = new Map<string, string>();
  for (const [{ name, baseDomain, nodes }, path] of each(inventory.clusters, 'clusters')) {
    if (!name || !baseDomain) continue;
    const hosts = [
      'api',
      'api-int',
      'apps',
      'bootstrap',
      ...each(nodes).flatMap(([node]) => node.name ?? []),
    ];
    for (const full of hosts.map((host) => `${host}.${name}.${baseDomain}`)) {
      reserved.set(full, `cluster ${name} needs that name`);
      if (full.length <= MAX_NAME) continue;
      report(
        [...path, 'baseDomain'],
        `names under it pass the limit of ${MAX_NAME} characters`,
        'shorten it',
      );
    }
    reserved.set(
      `*.${name}.${baseDomain}`,
      'OpenShift fails when made-up names under the cluster domain resolve',
    );
  }
  return reserved;
}

function* claims(inventory: Draft<Inventory>): Generator<Claim> {
  for (const [cluster, path] of each(inventory.clusters, 'clusters')) {
    for (const [{ name, hostname, address }, at] of each(cluster.nodes, ...path, 'nodes')) {
      const isUsual = hostname === `${name}.${cluster.name}.${cluster.baseDomain}`;
      if (!isUsual) yield { name: hostname, address, path: [...at, 'hostname'] };
    }
    for (const [{ domain, vip }, at] of each(cluster.shards, ...path, 'shards')) {
      yield { name: domain && `*.${domain}`, address: vip, path: [...at, 'domain'] };
    }
    for (const [name, at] of each(cluster.ingress?.hostnames, ...path, 'ingress', 'hostnames')) {
      yield { name, address: cluster.ingressVip, path: at };
    }
  }
  for (const [{ hostnames }, path] of each(inventory.front?.sites, 'front', 'sites')) {
    for (const [name, at] of each(hostnames, ...path, 'hostnames'))
      yield { name, address: inventory.front?.vip, path: at };
  }
  for (const [{ hostname, vip }, path] of each(inventory.services, 'services')) {
    yield { name: hostname, address: vip, path: [...path, 'hostname'] };
  }
  for (const [{ name, address }, path] of each(inventory.dns?.records, 'dns', 'records')) {
    yield { name, address, path: [...path, 'name'], listed: true };
  }
}

function pointerRules(inventory: Draft<Inventory>, report: Report): void {
  const pointed = new Set(each(inventory.clusters).flatMap(([one]) => (one.dns ? hostAddresses(one) : [])));
  for (const [{ name, address, ptr }, path] of each(inventory.dns?.records, 'dns', 'records')) {
    if (!ptr || !address) continue;
    const refuse = (cause: string) => report([...path, 'ptr'], cause, 'remove "ptr"');
    if (name?.startsWith('*')) refuse('an address cannot point back at a wildcard');
    if (pointed.has(address))
      refuse(`${address} already has a PTR record, and a host takes its name from it`);
    pointed.add(address);
  }
}

export function nameRules(inventory: Draft<Inventory>, report: Report): void {
  const reserved = reservedNames(inventory, report);
  const earlier = new Map<string, Claim>();
  const records = new Set<string>();
  const aliases = new Map<string, Path>();
  for (const [{ name, cname }, at] of each(inventory.dns?.records, 'dns', 'records')) {
    if (!name || !cname) continue;
    const apex = name.replace(/^\*\./, '');
    const why = reserved.get(apex);
    if (why) report([...at, 'name'], `${name} cannot be defined here: ${why}`, 'choose another name');
    aliases.set(apex, [...at, 'name']);
  }
  for (const claim of claims(inventory)) {
    const { name, address, path, listed } = claim;
    if (!name || !address) continue;
    const alias = aliases.get(name.replace(/^\*\./, ''));
    if (alias)
      report(alias, `${name} has the address ${address}, so it cannot be an alias`, 'keep one of them');
    const apex = name.replace(/^\*\./, '');
    const why = reserved.get(name) ?? reserved.get(apex);
    if (why) report(path, `${name} cannot be defined here: ${why}`, 'choose another name');

    const key = `${apex} ${isIpv6(address)}`;
    const other = earlier.get(key) ?? claim;
    earlier.set(key, other);
    if (other.address !== address && !(other.listed && listed)) {
      report(path, `${apex} already resolves to ${other.address}`, 'choose another name');
    }
    if (listed && records.has(`${name} ${address}`))
      report(path, `duplicate record for ${name}`, 'remove it');
    if (listed) records.add(`${name} ${address}`);
  }
  pointerRules(inventory, report);
}
