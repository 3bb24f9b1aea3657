import { readInventory } from '../../inventory/read.ts';
import { readSecrets } from '../../inventory/secrets.ts';
import { type ApplyOptions, type Desired, planApply } from '../../operations/apply/apply.ts';
import { loadRecipe, type RecipeOptions } from '../../operations/apply/play.ts';
import { carryOut, type ChangeFlags } from '../change.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { withGateways } from '../gateways.ts';
import { print } from '../output.ts';

export type ApplyFlags = ChangeFlags &
  RecipeOptions &
  Pick<ApplyOptions, 'adopt' | 'replace' | 'forget' | 'force'>;

export function readDesired(path: string, flags: RecipeOptions): Desired {
  const inventory = readInventory(path);
  return { inventory, secrets: readSecrets(inventory, path), recipe: loadRecipe(path, flags) };
}

export async function run([path = DEFAULT_INVENTORY]: string[], flags: ApplyFlags): Promise<void> {
  const desired = readDesired(path, flags);
  await withGateways(path, desired.inventory, flags, async (sessions, reach) => {
    const plans = await planApply(sessions, desired, { ...flags, reach, mend: true });
    const id = await carryOut(plans, { command: 'apply' }, flags);
    if (id && !flags.json) print(`Applied as run ${id}. "ocpgw-provision rollback" undoes it.`);
  });
}
