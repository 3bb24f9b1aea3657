import type { RelaydService } from '../openbsd/relayctl.ts';
import type { Site } from '../site/types.ts';
import { inService } from '../topology/pools.ts';
import type { Pool, Topology } from '../topology/types.ts';

/** For the plan: the pools that are serving now, and that the change leaves without a member known to be healthy. */
export function changeWarnings(
  before: Topology | undefined,
  after: Topology,
  site: Site,
  summary: RelaydService[] | undefined,
): string[] {
  const running = new Map(summary?.map((service) => [service.name, service]));
  const coming = new Map(after.pools.map((pool) => [pool.name, pool]));
  // The owner's redirect is not our pool, even under the same name.
  const ours = (before ?? after).pools.filter(({ name }) => !site.relayd.services.includes(name));
  return ours.flatMap((pool) => {
    const hosts = running.get(pool.name)?.tables.flatMap((table) => table.hosts) ?? [];
    const healthy = hosts.filter(({ status }) => status === 'up').map(({ address }) => address);
    const next = coming.get(pool.name);
    if (healthy.length === 0 || (next && inService(next).some(({ address }) => healthy.includes(address))))
      return [];
    const fate = next
      ? `none of its healthy members (${namesOf(healthy, pool)}) stays`
      : 'it will be removed';
    return `${pool.name} (${pool.address} port ${pool.port}) is serving now, and ${fate}`;
  });
}

function namesOf(addresses: string[], { members }: Pool): string {
  return addresses
    .map((address) => members.find((member) => member.address === address)?.name ?? address)
    .join(', ');
}
