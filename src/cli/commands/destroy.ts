import { readInventory } from '../../inventory/read.ts';
import { planDestroy, readHistory } from '../../operations/apply/rollback.ts';
import { carryOut, type ChangeFlags, showPlans } from '../change.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { withGateways } from '../gateways.ts';
import { print } from '../output.ts';
import { clearAbandonedStatuses } from '../sync-leftovers.ts';

export async function run([path = DEFAULT_INVENTORY]: string[], flags: ChangeFlags): Promise<void> {
  const inventory = readInventory(path);
  await withGateways(path, inventory, flags, async (sessions) => {
    await readHistory(sessions, flags);
    const plans = await planDestroy(sessions, flags);
    if (flags.dryRun) return showPlans(plans, flags);
    const names = sessions.map(({ gateway }) => gateway).join(' and ');
    const question = `Remove all of this from ${names}, and the snapshots with it?`;
    const intent = { command: 'destroy', path, unrecorded: true, purge: true, question };
    const id = await carryOut(sessions, plans, intent, flags);
    if (id) await clearAbandonedStatuses(plans, path, inventory);
    if (id && !flags.json) print(`Removed all that ocpgw-provision added to ${names}.`);
  });
}
