import { readInventory } from '../../inventory/read.ts';
import { withFlagVars } from '../../inventory/vars.ts';
import { Refusal } from '../../lib/errors.ts';
import { type ApplyOptions, type Desired, planApply } from '../../operations/apply/apply.ts';
import { loadPlay, type PlayOptions } from '../../operations/apply/play.ts';
import { readAllSecrets } from '../../operations/apply/secrets.ts';
import { lostWork } from '../../operations/review/lost-work.ts';
import { operatorOf } from '../../operations/review/operator.ts';
import { planAsSaved } from '../../operations/review/same-plan.ts';
import { optionsOf, readSavedPlan } from '../../operations/review/saved-plan.ts';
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

/** With a saved plan, the inventory and the flags are those that it was made with. */
function invocation(given: string | undefined, flags: ApplyFlags & { plan?: string }) {
  if (flags.plan === undefined) return { path: given ?? DEFAULT_INVENTORY, flags };
  const saved = readSavedPlan(flags.plan);
  const path = given ?? saved.inventory;
  return { path, flags: { ...flags, ...optionsOf(saved, path, flags), yes: true }, saved };
}

export async function run([given]: string[], givenFlags: ApplyFlags & { plan?: string }): Promise<void> {
  const { path, flags, saved } = invocation(given, givenFlags);
  const desired = readDesired(path, flags);
  await withGateways(path, desired.inventory, flags, async (sessions, reach) => {
    const options = { ...flags, reach, repair: true };
    const plans = await (saved
      ? planAsSaved(saved, sessions, desired, options)
      : planApply(sessions, desired, options));
    // A saved plan is the work of whoever made it.
    const lost = lostWork(sessions, desired.inventory, () => saved?.operator ?? operatorOf(path));
    if (lost.length > 0 && !flags.force) throw new Refusal(lost);
    plans[0]?.warnings.unshift(...lost.map(({ cause }) => cause));

    const id = await carryOut(sessions, plans, { command: 'apply', path, plannedBy: saved?.operator }, flags);
    if (id) await clearAbandonedStatuses(plans, path, desired.inventory);
    const undo = sessions.some(({ rebuilt }) => rebuilt) ? '' : ' "ocpgw-provision rollback" undoes it.';
    if (id && !flags.json) print(`Applied as run ${id}.${undo}`);
  });
}
