// The entries of dns.records: each is of one type, and an alias stands alone and leads somewhere.
import { inZone } from '../../lib/domain.ts';
import type { Path } from '../finding.ts';
import type { Inventory, ListedRecord } from '../schema.ts';
import { type Draft, each, type Report } from './draft.ts';

const TYPES = ['address', 'cname', 'txt', 'srv'] as const;

type Entry = [Draft<ListedRecord>, Path];

const apexOf = (name: string) => name.replace(/^\*\./, '');

function typeRules([record, path]: Entry, report: Report): void {
  const [type, second] = TYPES.filter((key) => record[key] !== undefined);
  // A value that failed its own check has left its key behind.
  if (!TYPES.some((key) => key in record)) {
    report([...path, 'address'], 'the record has no value', 'add "address", "cname", "txt" or "srv"');
  }
  if (second) {
    report([...path, second], `the record has both "${type}" and "${second}"`, 'write an entry for each');
  }
  if (!type || type === 'address') return;
  if (record.ptr) report([...path, 'ptr'], 'only an address can point back', 'remove "ptr"');
  if (type !== 'cname' && record.name?.startsWith('*')) {
    report([...path, 'name'], `a wildcard cannot have "${type}"`, 'write the whole name');
  }
}

function isLoop(name: string, targets: Map<string, string>): boolean {
  const seen = new Set<string>();
  for (let next: string | undefined = name; next; next = targets.get(next)) {
    if (seen.has(next)) return true;
    seen.add(next);
  }
  return false;
}

function aliasRules(entries: Entry[], domains: string[], report: Report): void {
  const aliases = entries.flatMap(([{ name, cname }, path]) =>
    name && cname ? { name: apexOf(name), cname, path } : [],
  );
  const targets = new Map(aliases.map(({ name, cname }) => [name, cname]));
  const counts = new Map<string, number>();
  for (const [{ name = '' }] of entries) counts.set(apexOf(name), (counts.get(apexOf(name)) ?? 0) + 1);
  for (const { name, path } of aliases) {
    const refuse = (cause: string, fix: string) => report([...path, 'name'], cause, fix);
    const domain = domains.find((one) => inZone(one, name));
    if (domain) refuse(`an alias at ${name} would hide the cluster's domain ${domain}`, 'give it an address');
    if (counts.get(name)! > 1)
      refuse(`${name} is an alias, so it can have no other record`, 'keep one of them');
    if (isLoop(name, targets))
      refuse(`the aliases from ${name} go round in a circle`, 'point one at a name with an address');
  }
}

export function recordRules(inventory: Draft<Inventory>, report: Report): void {
  const entries = each(inventory.dns?.records, 'dns', 'records');
  const domains = each(inventory.clusters).map(([{ name, baseDomain }]) => `${name}.${baseDomain}`);
  for (const entry of entries) typeRules(entry, report);
  aliasRules(entries, domains, report);
}
