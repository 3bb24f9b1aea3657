import type { GatewayPlan } from '../engine/plan/plan.ts';
import type { Inventory } from '../inventory/schema.ts';
import { describeProblem, messageOf } from '../lib/errors.ts';
import { abandonedBy } from '../operations/sync/abandoned.ts';
import { printable, say, warn } from './output.ts';

const BY_HAND = `oc patch service NAME -n NAMESPACE --subresource status --type merge -p '{"status":{"loadBalancer":{"ingress":null}}}'`;

/** After a confirmed run. The gateways have changed by then, so a failure here is only a warning. */
export async function clearAbandonedStatuses(
  plans: GatewayPlan[],
  path: string,
  local: Inventory,
): Promise<void> {
  for (const abandoned of abandonedBy(plans)) {
    // The Kubernetes client is slow to load, and few runs need it.
    const { clearStatuses } = await import('../operations/sync/clear-statuses.ts');
    try {
      await clearStatuses(abandoned, path, local, ({ service }) =>
        say(printable(`cleared the status of ${service.source}`)),
      );
    } catch (error) {
      warn(
        describeProblem({
          place: `cluster ${abandoned.cluster.name}`,
          cause: `these may still show an address that is no longer served: ${abandoned.sources.join(', ')}`,
          detail: messageOf(error),
          fix: `for each, run\n${BY_HAND}`,
        }),
      );
    }
  }
}
