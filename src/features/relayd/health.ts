// The pools of a topology, as one gateway's relayd sees them.
import type { Check, Pool } from '../../inventory/topology/types.ts';
import type { Facts } from '../../openbsd/fact.ts';
import type { MemberHealth, PoolHealth } from '../status.ts';
import { FRONT } from './front.ts';
import { relaydHosts, type RelaydService, relaydSummary } from './relayctl.ts';

export const healthFacts = [relaydSummary, relaydHosts];

export const healthy = ({ members }: PoolHealth) => members.filter(({ state }) => state === 'up');

export const endpoint = (address: string, port: number) =>
  address.includes(':') ? `[${address}]:${port}` : `${address}:${port}`;

/** relayd's words are those of host_error() in its util.c. */
function explain(error: string | undefined, { type, path }: Check): string {
  if (type === 'script') return 'no ready router';
  if (type === 'icmp') return 'no answer to ping';
  if (error?.endsWith('mismatch')) return `${path} says not ready`;
  if (error?.endsWith('timeout')) return 'no answer';
  if (error === 'tcp connect failed') return 'cannot connect';
  return error ?? 'failed its check';
}

/** The redirect or relay that holds a pool's members. The sites of the front address share one, so it is cut down. */
export function serviceOf({ name, site }: Pool, summary: RelaydService[] = []): RelaydService | undefined {
  if (!site) return summary.find((service) => service.name === name);
  return summary
    .filter((service) => service.name.startsWith(FRONT))
    .map((service) => ({ ...service, tables: service.tables.filter((table) => table.name === name) }))
    .find(({ tables }) => tables.length > 0);
}

export function poolHealth(pools: Pool[], facts: Facts, servedEarlier: string[] = []): PoolHealth[] {
  const summary = facts.get(relaydSummary);
  const errors = new Map(
    facts.get(relaydHosts)?.flatMap(({ hosts }) => hosts.map(({ id, error }) => [id, error] as const)),
  );
  return pools.map((pool) => {
    const service = serviceOf(pool, summary);
    const hosts = new Map(service?.tables.flatMap(({ hosts }) => hosts).map((host) => [host.address, host]));
    const members = pool.members.map((member): MemberHealth => {
      const host = hosts.get(member.address);
      if (!host) return { ...member, state: member.drained ? 'drained' : 'absent', wasUp: false };
      // A drained member is disabled. If relayd has started since, it is unknown, or down in a pool that is pinged.
      if (member.drained && host.status !== 'up') return { ...member, state: 'drained', wasUp: false };
      const seen = {
        ...member,
        state: host.status,
        wasUp: host.status === 'up' || Boolean(host.availability),
      };
      if (host.status !== 'down') return seen;
      const error = errors.get(host.parent ?? host.id);
      return { ...seen, why: explain(error, pool.check), error };
    });
    const disabled = [service, ...(service?.tables ?? [])].some((part) => part?.status === 'disabled');
    const hasServed = servedEarlier.includes(pool.name) || members.some(({ wasUp }) => wasUp);
    return { ...pool, members, frontend: service !== undefined && !disabled, hasServed };
  });
}

/** The pools that would have no healthy member without these addresses. */
export function lastHealthyIn(pools: PoolHealth[], addresses: string[]): PoolHealth[] {
  return pools.filter(
    (pool) => healthy(pool).length > 0 && healthy(pool).every(({ address }) => addresses.includes(address)),
  );
}
