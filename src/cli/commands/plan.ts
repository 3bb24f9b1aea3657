import { planApply } from '../../operations/apply/apply.ts';
import { showPlans } from '../change.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { withGateways } from '../gateways.ts';
import { type ApplyFlags, readDesired } from './apply.ts';

export async function run([path = DEFAULT_INVENTORY]: string[], flags: ApplyFlags & { check?: boolean }) {
  const desired = readDesired(path, flags);
  const plans = await withGateways(path, desired.inventory, flags, (sessions, reach) =>
    planApply(sessions, desired, { ...flags, reach }),
  );
  showPlans(plans, flags);
  return plans.some(({ changed }) => changed) && flags.check ? 2 : 0;
}
