// unbound follows a local CNAME only in a redirect zone, and then only to a name that it does not hold itself.
// A stub resolver follows none. So an alias of a local name also gets a copy of that name's records.
import type { OtherRecord, Topology } from '../../inventory/topology/types.ts';
import { indexBy } from '../effects.ts';
import { enclosing } from './conf.ts';
import type { OwnersUnbound } from './owner.ts';

type Dns = Topology['dns'];

const apexOf = (name: string) => name.replace(/^\*\./, '');

function byName<T extends { name: string }>(records: T[]): (name: string) => T[] {
  const groups = indexBy(records, ({ name }) => name);
  return (name) => groups.get(name) ?? [];
}

/** Gives the records that a name has here: ours, the owner's addresses, or those of a wildcard of ours above it. */
function recordFinder(dns: Dns, site: OwnersUnbound) {
  const ours = byName(dns.records);
  const owners = byName(site.data.filter(({ type }) => ['A', 'AAAA'].includes(type)));
  const others = byName(dns.others.map((record) => ({ ...record, name: apexOf(record.name) })));
  const exact = (apex: string) => ({
    addresses: [...ours(apex).map(({ address }) => address), ...owners(apex).map(({ value }) => value)],
    others: others(apex),
  });
  const wildcards = new Set([
    ...dns.zones.filter(({ type }) => type === 'redirect').map((zone) => zone.name),
    ...dns.others.filter((record) => record.name.startsWith('*.')).map((record) => apexOf(record.name)),
  ]);
  return (name: string) => {
    const own = exact(name);
    const wildcard = enclosing(wildcards, name);
    return own.addresses.length + own.others.length > 0 || !wildcard ? own : exact(wildcard);
  };
}

/** The name at the end of a chain of aliases, and its records. */
function follow({ data }: OtherRecord, recordsAt: ReturnType<typeof recordFinder>) {
  const seen = new Set<string>();
  for (let target = data; ;) {
    const found = recordsAt(target.slice(0, -1));
    const next = found.others.find(({ type }) => type === 'CNAME');
    if (!next) return { target, ...found };
    // A wildcard alias can lead into itself.
    if (seen.has(target)) return { target, addresses: [], others: [] };
    seen.add(target);
    target = next.data;
  }
}

/** The topology with the zones and records that make its aliases resolve. No record's name is then a wildcard. */
export function withAliases(topology: Topology, site: OwnersUnbound): Topology {
  const { dns } = topology;
  const [zones, records] = [[...dns.zones], [...dns.records]];
  const others = dns.others.filter(({ type }) => type !== 'CNAME');
  const aliases: OtherRecord[] = [];
  const recordsAt = recordFinder(dns, site);
  for (const alias of dns.others.filter(({ type }) => type === 'CNAME')) {
    const name = apexOf(alias.name);
    const end = follow(alias, recordsAt);
    const isLocal = end.addresses.length + end.others.length > 0;
    const isWildcard = name !== alias.name;
    records.push(...[...new Set(end.addresses)].map((address) => ({ name, address, ptr: false })));
    others.push(...end.others.map((record) => ({ ...record, name })));
    if (isWildcard || !isLocal) zones.push({ name, type: 'redirect' });
    // In a redirect zone a CNAME must stand alone.
    if (!isWildcard || !isLocal) aliases.push({ name, type: 'CNAME', data: end.target });
  }
  // Of a name's lines in a file, unbound answers with the first that fits, and a CNAME fits every question.
  return { ...topology, dns: { ...dns, zones, records, others: [...others, ...aliases] } };
}
