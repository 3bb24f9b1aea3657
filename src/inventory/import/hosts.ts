// One node from each host, however many files and flags speak of it.
import { contains, isIpv6 } from '../../lib/address.ts';
import type { ImportedHost } from './documents.ts';

export function shortName({ name }: ImportedHost): string | undefined {
  return name?.split('.')[0];
}

/** Hosts of different lists are the same if they share a name, an address or a MAC. The earlier list wins. */
export function mergeHosts(lists: ImportedHost[][]): ImportedHost[] {
  const merged: ImportedHost[] = [];
  const byKey = new Map<string, ImportedHost>();
  const keysOf = (host: ImportedHost) => [shortName(host) ?? [], host.addresses, host.macs].flat();
  for (const list of lists) {
    const paired = new Set<ImportedHost>();
    for (const host of list) {
      const same = keysOf(host)
        .map((key) => byKey.get(key))
        .find((other) => other && !paired.has(other));
      const target = same ?? { ...host, addresses: [], macs: [] };
      if (!same) merged.push(target);
      paired.add(target);
      target.name ??= host.name;
      // A flag or one file may give the short name, and another the whole.
      if (target.name === shortName(host)) target.name = host.name;
      target.role ??= host.role;
      target.excluded ||= host.excluded ?? false;
      target.addresses.push(...host.addresses);
      target.macs.push(...host.macs);
      for (const key of keysOf(target)) byKey.set(key, target);
    }
  }
  return merged;
}

/** The installer picks the roles that a file leaves open, so fill them in only where it has no choice. */
export function settleRoles(
  hosts: ImportedHost[],
  controlPlaneSize: number | undefined,
  rendezvous: string | undefined,
) {
  for (const host of hosts)
    if (rendezvous && host.addresses.includes(rendezvous)) host.role ??= 'control-plane';
  const open = hosts.filter(({ role }) => !role);
  const size = controlPlaneSize ?? Math.min(hosts.length, 3);
  const vacancies = size - hosts.filter(({ role }) => role === 'control-plane').length;
  for (const host of open) {
    if (vacancies <= 0) host.role = 'worker';
    else if (open.length <= vacancies) host.role = 'control-plane';
  }
}

/** A host may have more networks, such as one for storage. */
export function addressOn(
  { addresses }: ImportedHost,
  network: string | undefined,
  family: 4 | 6,
): string | undefined {
  const candidates = addresses.filter((address) => isIpv6(address) === (family === 6));
  return candidates.find((address) => network && contains(network, address)) ?? candidates[0];
}
