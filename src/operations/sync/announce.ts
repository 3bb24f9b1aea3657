// status.loadBalancer.ingress: what the gateways serve, told to the cluster.
import type { LearntService } from '../../inventory/learnt/state.ts';
import { present } from '../../inventory/topology/hosts.ts';
import type { Problem } from '../../lib/errors.ts';
import { type Api, ApiError } from './api.ts';
import { hasOurStatus, type Policy } from './learn/services.ts';
import type { ObjectOf } from './objects.ts';
import { apiRefusal } from './reading.ts';

export interface Announcement {
  api: Api;
  manager: string;
  service: ObjectOf<'Service'>;
  /** None clears the status. */
  address: string | undefined;
  /** The second address of a dual-stack Service. */
  address6?: string | undefined;
}

/** The statuses that are wrong. Those to clear come first, as their addresses may have gone to the others. */
export function announcements(api: Api, all: ObjectOf<'Service'>[], served: LearntService[], policy: Policy) {
  return all
    .flatMap((service): Announcement[] => {
      const addresses = served
        .filter(({ source }) => source === service.source)
        .map(({ address }) => address);
      const [address, address6] = addresses;
      const now = service.status.loadBalancer.ingress.map(({ ip }) => ip);
      const wrong = address
        ? now.join() !== addresses.join()
        : now.length > 0 && hasOurStatus(service, policy);
      return wrong ? [{ api, manager: policy.manager, service, address, address6 }] : [];
    })
    .sort((a, b) => Number(Boolean(a.address)) - Number(Boolean(b.address)));
}

/** The Service has been deleted or replaced since it was listed. A stale uid counts as an invalid change of it. */
const isOvertaken = ({ status, message }: ApiError) =>
  status === 404 || status === 409 || (status === 422 && message.includes('metadata.uid'));

/** Calls `told` after each, and returns what went wrong. One that is refused does not hold up the others. */
export async function announce(all: Announcement[], told: (one: Announcement) => void): Promise<Problem[]> {
  const problems: Problem[] = [];
  const silent = new Set<Api>();
  for (const announcement of all) {
    const { api, manager, service, address, address6 } = announcement;
    if (silent.has(api)) continue;
    const { name, namespace, uid } = service.metadata;
    // Proxy: packets reach a node addressed to its node port, so kube-proxy must not claim the address itself.
    const ingress = address ? present(address, address6).map((ip) => ({ ip, ipMode: 'Proxy' })) : null;
    try {
      const patch = { metadata: { uid }, status: { loadBalancer: { ingress } } };
      await api.patch(`/api/v1/namespaces/${namespace}/services/${name}/status`, manager, patch);
      told(announcement);
    } catch (error) {
      if (!(error instanceof ApiError)) silent.add(api);
      else if (isOvertaken(error)) continue;
      problems.push(...apiRefusal(api, `write the status of ${service.source}`, error).problems);
    }
  }
  return problems;
}
