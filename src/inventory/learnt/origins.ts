// What was learnt, for people: each thing with the object that it came from.
import type { Learnt, SyncState } from './state.ts';

export interface Origin {
  cluster: string;
  source: string;
  what: string;
  change: 'added' | 'removed' | 'kept';
}

function described({
  nodes = [],
  services = [],
  names = [],
  hosts = [],
  neighbours = [],
}: Learnt): [string, string][] {
  const words = (...all: (string | false | undefined)[]) => all.filter(Boolean).join(', ');
  return [
    ...nodes.map(({ source, role, address, address6, excluded }) => [
      source,
      words(role, address, address6, excluded && 'excluded from load balancers'),
    ]),
    ...services.map(({ source, address, ports, healthPort, affinity, allowFrom }) => [
      source,
      words(
        address,
        ...ports.map(({ protocol, port, nodePort }) => `${protocol} ${port} to ${nodePort}`),
        healthPort !== undefined && `checked on ${healthPort}`,
        affinity && 'source-hash',
        allowFrom && `from ${allowFrom.join(' ')}`,
      ),
    ]),
    ...names.map(({ source, name, address, shard }) => [
      source,
      `${name} at ${address ?? (shard ? `shard ${shard}` : 'the ingress VIP')}`,
    ]),
    ...hosts.map(({ source, name }) => [source, `${name} on the front address`]),
    ...neighbours.map(({ source, address }) => [source, `BGP neighbour ${address}`]),
  ] as [string, string][];
}

function entries(state: SyncState | undefined) {
  const all = Object.entries(state?.clusters ?? {}).flatMap(([cluster, learnt]) =>
    described(learnt).map(([source, what]) => ({ cluster, source, what })),
  );
  return new Map(all.map((entry) => [JSON.stringify(entry), entry]));
}

/** What changes comes first. */
export function origins(before: SyncState | undefined, after: SyncState | undefined): Origin[] {
  const [old, next] = [entries(before), entries(after)];
  const pick = (from: typeof old, change: Origin['change'], test: (key: string) => boolean) =>
    [...from].flatMap(([key, entry]) => (test(key) ? { ...entry, change } : []));
  return [
    ...pick(old, 'removed', (key) => !next.has(key)),
    ...pick(next, 'added', (key) => !old.has(key)),
    ...pick(next, 'kept', (key) => old.has(key)),
  ];
}
