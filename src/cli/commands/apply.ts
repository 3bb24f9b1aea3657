import { readInventory } from '../../inventory/read.ts';
import { readSecrets } from '../../inventory/secrets.ts';
import { type ApplyOptions, type Desired, planApply } from '../../operations/apply/apply.ts';
import { loadPlay, type PlayOptions } from '../../operations/apply/play.ts';
import { carryOut, type ChangeFlags } from '../change.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { withGateways } from '../gateways.ts';
import { print } from '../output.ts';
import { clearAbandonedStatuses } from '../sync-leftovers.ts';

export type ApplyFlags = ChangeFlags &
  PlayOptions &
  Pick<ApplyOptions, 'adopt' | 'replace' | 'forget' | 'force'>;

export function readDesired(path: string, flags: PlayOptions): Desired {
  const inventory = readInventory(path);
  return { inventory, secrets: readSecrets(inventory, path), play: loadPlay(path, flags) };
}

export async function run([path = DEFAULT_INVENTORY]: string[], flags: ApplyFlags): Promise<void> {
  const desired = readDesired(path, flags);
  await withGateways(path, desired.inventory, flags, async (sessions, reach) => {
    const plans = await planApply(sessions, desired, { ...flags, reach, repair: true });
    const id = await carryOut(sessions, plans, { command: 'apply' }, flags);
    if (id) await clearAbandonedStatuses(plans, path, desired.inventory);
    const undo = sessions.some(({ rebuilt }) => rebuilt) ? '' : ' "ocpgw-provision rollback" undoes it.';
    if (id && !flags.json) print(`Applied as run ${id}.${undo}`);
  });
}
