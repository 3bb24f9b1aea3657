import { readInventory } from '../../inventory/read.ts';
import { withFlagVars } from '../../inventory/vars.ts';
import { type ApplyOptions, type Desired, planApply } from '../../operations/apply/apply.ts';
import { loadPlay, type PlayOptions } from '../../operations/apply/play.ts';
import { readAllSecrets } from '../../operations/apply/secrets.ts';
import { carryOut, type ChangeFlags } from '../change.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { withGateways } from '../gateways.ts';
import { print } from '../output.ts';
import { clearAbandonedStatuses } from '../sync-leftovers.ts';

export type ApplyFlags = ChangeFlags &
  PlayOptions &
  Pick<ApplyOptions, 'adopt' | 'replace' | 'forget' | 'force'>;

/** With `optional`, a secret that is not at hand is noted and not refused. Only a plan can do without one. */
export function readDesired(path: string, flags: ApplyFlags, { optional = false } = {}): Desired {
  const inventory = withFlagVars(readInventory(path), flags.var);
  const play = loadPlay(path, flags, inventory);
  return { inventory, play, ...readAllSecrets(inventory, path, { optional, limit: flags.limit }) };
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
