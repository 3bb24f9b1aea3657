// The local zones that make unbound answer our names, and every other name as it did before.
import type { DnsRecord, Topology } from '../../inventory/topology/types.ts';
import { viewsOfClients } from './access.ts';
import { enclosing, reverseName } from './conf.ts';
import type { Names, OwnersUnbound, OwnersView } from './owner.ts';

type Dns = Topology['dns'];

/** Zones that let a name without a record be resolved elsewhere. */
const OPEN = ['transparent', 'typetransparent', 'always_transparent', 'inform', 'noview', 'by-client'];

/** Zones that answer for a name from its records, and from nothing else. */
const EXACT = ['transparent', 'inform', 'static', 'refuse', 'deny', 'inform_deny'];

/** Whether a zone of this type can hold a record of ours at its top. */
export const holdsRecords = (type: string) => EXACT.includes(type) || type.endsWith('redirect');

/** With no zone, unbound makes a transparent one. */
function typeAt({ zones }: Names, name: string): string {
  const zone = enclosing(zones, name);
  return zone === undefined ? 'transparent' : zones.get(zone)!;
}

/** An address that has a PTR record gets no second one. */
export function pointersFor({ records }: Dns, owners: Names): DnsRecord[] {
  const taken = new Set(owners.pointers);
  return records.filter(({ ptr, address }) => ptr && !taken.has(reverseName(address)));
}

/** Names to which we only add a TXT or SRV record. Their addresses and mail exchangers still come from upstream. */
function sharedNames(dns: Dns, owners: Names, wildcards: Set<string>): Set<string> {
  const aliases = dns.others.filter(({ type }) => type === 'CNAME');
  const whole = new Set([...dns.records, ...dns.zones, ...aliases].map(({ name }) => name));
  const names = dns.others
    .map(({ name }) => name)
    .filter((name) => !name.startsWith('_') && !whole.has(name) && enclosing(wildcards, name) === undefined)
    .filter(
      (name) =>
        OPEN.includes(typeAt(owners, name)) && !owners.zones.has(name) && !owners.names.includes(name),
    );
  return new Set(names);
}

export function zonesFor(dns: Dns, owners: Names, delegations: string[]): { name: string; type: string }[] {
  const wildcards = new Set(dns.zones.filter(({ type }) => type === 'redirect').map(({ name }) => name));
  const domains = new Set(dns.zones.map(({ name }) => name).filter((name) => !wildcards.has(name)));
  const records = new Set([
    ...[...dns.records, ...dns.others].map(({ name }) => name),
    ...pointersFor(dns, owners).map(({ address }) => reverseName(address)),
  ]);
  const shared = sharedNames(dns, owners, wildcards);
  const others = [
    // A wildcard certificate is issued against a TXT record at this name.
    ...[...wildcards].map((name) => `_acme-challenge.${name}`),
    ...[...owners.names, ...delegations].filter((name) => enclosing(wildcards, name) !== undefined),
    ...owners.names.filter((name) => enclosing(shared, name) !== undefined),
  ];

  const zones = new Map([...wildcards].map((name) => [name, 'redirect']));
  const all = { has: (name: string) => zones.has(name) || owners.zones.has(name) };

  function needsZone(name: string): boolean {
    const closest = enclosing(all, name);
    if (closest === name) return false;
    if (shared.has(name)) return true;
    // A redirect zone answers for every name in it, and a record below its top is a fatal error.
    // The zone of a shared name would let upstream add to the names below it.
    if (closest !== undefined && zones.has(closest)) return wildcards.has(closest) || shared.has(closest);
    const type = typeAt(owners, name);
    if (records.has(name)) return !EXACT.includes(type);
    return domains.has(name) && (type === 'transparent' || type === 'static');
  }

  function typeFor(name: string): string {
    if (shared.has(name)) return 'typetransparent';
    const before = typeAt(owners, name);
    // That type would let in an AAAA record from upstream, where we have only an A.
    if (before === 'typetransparent' && !records.has(name) && !domains.has(name)) return before;
    return OPEN.includes(before) ? 'transparent' : 'static';
  }

  // Parents come first, as a name in a zone that has just been made needs none of its own.
  for (const name of [...domains, ...records, ...others].sort((a, b) => a.length - b.length))
    if (needsZone(name)) zones.set(name, typeFor(name));
  return [...zones]
    .map(([name, type]) => ({ name, type }))
    .sort((a, b) => Number(domains.has(b.name)) - Number(domains.has(a.name)));
}

/** The views that would keep our names from our clients. One that comes first also shows the server's names. */
export function viewsToServe(topology: Topology, site: OwnersUnbound): OwnersView[] {
  const theirs = viewsOfClients(topology, site);
  return site.views
    .filter(({ name }) => theirs.includes(name))
    .filter((view) => !view.first || hides(view, topology.dns, site))
    .map((view) =>
      view.first
        ? { ...view, names: view.names.concat(site.names), pointers: view.pointers.concat(site.pointers) }
        : view,
    );
}

function hides(view: OwnersView, dns: Dns, server: Names): boolean {
  const names = new Set(view.names);
  const pointers = pointersFor(dns, { ...server, pointers: view.pointers.concat(server.pointers) });
  return [
    ...[...dns.records, ...dns.others].map(({ name }) => name),
    ...pointers.map(({ address }) => reverseName(address)),
  ].some((name) => names.has(name) || !OPEN.includes(typeAt(view, name)));
}
