// Short forms for a prompt or a flag.
import { addressesIn, isIpv6, rangeOf } from '../lib/address.ts';
import type { Role } from './schema.ts';
import * as values from './values.ts';

const MAX_NODES = 500n;

export function words(text: string): string[] {
  return text
    .replace(/\s*([-\u2013=])\s*/g, '$1')
    .split(/[\s,;]+/)
    .filter(Boolean);
}

/** `192.0.2.71-73, 192.0.2.80, big=192.0.2.90` */
export function nodeList(text: string): { name?: string; address: string }[] {
  return words(text).flatMap((word) => {
    const [, name, address] = /^(.*)=(.*)$/.exec(word) ?? [];
    if (name !== undefined) return [{ name: values.domain(name), address: values.address(address!) }];
    const range = values.range(/[-\u2013]/.test(word) ? word : values.address(word));
    const { first, last } = rangeOf(range);
    if (last - first >= MAX_NODES) {
      throw new values.BadValue(
        `${range} is more than ${MAX_NODES} addresses`,
        'write one like 192.0.2.71-73',
      );
    }
    return [...addressesIn(range)].map((address) => ({ address }));
  });
}

/** A short text for some addresses that `nodeList` reads back. Only IPv4 addresses are joined into ranges. */
export function showAddresses(addresses: string[]): string {
  if (addresses.some(isIpv6)) return addresses.join(', ');
  const runs: { start: string; from: number; to: number }[] = [];
  for (const address of addresses) {
    const start = address.replace(/\d+$/, '');
    const number = Number(address.slice(start.length));
    const run = runs.at(-1);
    if (run?.start === start && run.to + 1 === number) run.to = number;
    else runs.push({ start, from: number, to: number });
  }
  return runs.map(({ start, from, to }) => start + (from === to ? from : `${from}-${to}`)).join(', ');
}

/**
 * Nodes' `name` and `hostname` fields, from what they are called. The name is the first label, or as many as
 * tell it from the others. The host name is kept where it is not the name under the cluster's domain.
 */
export function namesOf(called: string[], domain: string): { name: string; hostname?: string }[] {
  const start = (whole: string, labels: number) => whole.split('.').slice(0, labels).join('-');
  const startsOf = (whole: string) => whole.split('.').map((_, at) => start(whole, at + 1));
  const counts = new Map<string, number>();
  for (const each of [...new Set(called)].flatMap(startsOf)) counts.set(each, (counts.get(each) ?? 0) + 1);
  return called.map((whole) => {
    const isUsual = [start(whole, 1), `${start(whole, 1)}.${domain}`].includes(whole);
    if (isUsual) return { name: start(whole, 1) };
    const labels = startsOf(whole).findIndex((each) => counts.get(each) === 1);
    return { name: start(whole, labels + 1 || Infinity), hostname: whole };
  });
}

/** The first of ocp1, ocp2... or worker1, worker2... that is free. It is then taken. */
export function takeName(cluster: string, role: Role, taken: Set<string | undefined>): string {
  const stem = role === 'control-plane' ? cluster.slice(0, 58).replace(/\d$/, '$&-') : role;
  let number = 1;
  while (taken.has(`${stem}${number}`)) number++;
  taken.add(`${stem}${number}`);
  return `${stem}${number}`;
}

/** `[user@]host[:port]` */
export function destination(text: string): { host: string; user?: string; port?: number } {
  const [, user, rest = ''] = /^(?:(.*)@)?(.*)$/s.exec(text.trim())!;
  const [, host = rest, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(rest) ?? [];
  return { host: values.sshHost(host), ...(user ? { user } : {}), ...(port ? { port: Number(port) } : {}) };
}
