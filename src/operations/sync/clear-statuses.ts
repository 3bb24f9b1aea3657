import type { Inventory } from '../../inventory/schema.ts';
import { Refusal } from '../../lib/errors.ts';
import type { Abandoned } from './abandoned.ts';
import { announce, type Announcement, announcements } from './announce.ts';
import { identify } from './identity.ts';
import { readCluster } from './reading.ts';
import { apiOf } from './round.ts';

/** Takes our addresses out of the statuses of a cluster's Services. Throws a Refusal if that fails. */
export async function clearStatuses(
  { cluster, manager, pinned }: Abandoned,
  path: string,
  local: Inventory,
  told: (one: Announcement) => void,
): Promise<void> {
  const api = apiOf(cluster, { path, local });
  await identify(api, cluster, pinned, false);
  const { services } = cluster.sync!;
  const { allServices = [] } = await readCluster(api, { services }, () => {});
  const problems = await announce(announcements(api, allServices, [], { ...services!, manager }), told);
  if (problems.length > 0) throw new Refusal(problems);
}
