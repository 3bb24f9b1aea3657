import { stringify } from 'yaml';
import { unifiedDiff } from '../../engine/plan/diff.ts';
import { type GatewayPlan, sessionOf } from '../../engine/plan/plan.ts';
import { checkInventory, readInventory } from '../../inventory/read.ts';
import type { Inventory } from '../../inventory/schema.ts';
import { warnOfOutages } from '../../operations/apply/outage.ts';
import { planRollback, readHistory } from '../../operations/apply/rollback.ts';
import { refuseDropped, withoutAccess } from '../../operations/gateways/applied.ts';
import { carryOut, type ChangeFlags, showPlans } from '../change.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { withGateways } from '../gateways.ts';
import { colourDiff, print } from '../output.ts';
import { clearAbandonedStatuses } from '../sync-leftovers.ts';

/** What the next apply would do again. Undefined if the gateways are left with no inventory at all. */
function difference(plans: GatewayPlan[], inventory: Inventory, path: string): string | undefined {
  const restored = plans.find(({ changed, manifest }) => changed && manifest.inventory)?.manifest.inventory;
  if (!restored) return undefined;
  const [before = '', after = ''] = [checkInventory(restored), inventory].map((each) =>
    stringify(withoutAccess(each), { aliasDuplicateObjects: false }),
  );
  return before === after ? '' : unifiedDiff('the gateway', path, before, after);
}

export async function run(
  [path = DEFAULT_INVENTORY]: string[],
  flags: ChangeFlags & { to?: string; forget?: string },
) {
  const inventory = readInventory(path);
  await withGateways(path, inventory, flags, async (sessions, reach) => {
    await readHistory(sessions, flags);
    await refuseDropped(sessions, inventory, reach, flags.forget);
    const { id, plans } = await planRollback(sessions, flags.to, flags);
    const inventoryDiff = difference(plans, inventory, path);
    const intent = { command: 'rollback', path, unrecorded: true, question: `Go back to before run ${id}?` };
    const syncPaused = plans.some(({ changed, manifest }) => changed && manifest.sync);
    await Promise.all(plans.map((plan) => warnOfOutages(sessionOf(plan, sessions), plan)));
    if (flags.dryRun) return showPlans(plans, flags, { undone: id, inventoryDiff, syncPaused });
    await carryOut(sessions, plans, intent, flags, { undone: id, inventoryDiff, syncPaused });
    await clearAbandonedStatuses(plans, path, inventory);
    if (flags.json) return;
    print(`Rolled back to before run ${id}.`);
    if (syncPaused) print('Sync is paused until "ocpgw-provision sync --resume".');
    const names = plans.flatMap(({ changed, gateway }) => (changed ? gateway : [])).join(' and ');
    if (inventoryDiff === undefined)
      print(`Nothing of ${path} is applied to ${names} now; the next apply would set it up again.`);
    else if (inventoryDiff)
      print(
        `${path} still has the change, and the next apply would make it again:\n${colourDiff(inventoryDiff)}`,
      );
  });
}
