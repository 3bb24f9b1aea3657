import { canonical, isAddress } from '../../lib/address.ts';
import type { Interface } from '../ifconfig.ts';
import type { Span } from './sources.ts';

/** A line that gives an interface an address, or was meant to: netstart rejects some common spellings. */
export interface AddressLine extends Span {
  address: string;
  /** Without "alias", an IPv4 address replaces the interface's first address. */
  alias: boolean;
}

export function readHostnameIf(path: string, text: string): AddressLine[] {
  let next = 1;
  return (text.match(/(?:\\\n|[^\n])*\n?/g) ?? []).flatMap((whole) => {
    const line = next;
    next += whole.replace(/\n$/, '').split('\n').length;
    const command = whole.replaceAll('\\\n', '').replace(/(^|\s)#.*/s, '');
    if (/^\s*!(?!\s*(\/sbin\/)?ifconfig\s)/.test(command)) return [];
    const words = command.trim().split(/\s+/);
    const index = words.findIndex((word) => isAddress(word.replace(/\/\d+$/, '')));
    // Other addresses are arguments: carppeer, tunnel, dest.
    const isOwn = index === 0 || /^(inet6?|alias|\\?\$if|[a-z]+\d+)$/.test(words[index - 1] ?? '');
    if (!isOwn || words.includes('-alias') || words.includes('delete')) return [];
    const address = canonical((words[index] ?? '').replace(/\/\d+$/, ''));
    return { path, line, last: next - 1, address, alias: words.includes('alias') || address.includes(':') };
  });
}

/** hostname.MAC wins, but only for a real port, not a vlan or the like, and only if no other port has that MAC. */
export function hostnameFile(of: Interface, all: Interface[], exists: (path: string) => boolean): string {
  const isCloned = ({ name, groups }: Interface) => groups.includes(name.replace(/\d+$/, ''));
  const ports = all.filter((each) => each.lladdr === of.lladdr && !isCloned(each));
  const byMac = `/etc/hostname.${of.lladdr}`;
  return ports.length === 1 && ports[0] === of && exists(byMac) ? byMac : `/etc/hostname.${of.name}`;
}
