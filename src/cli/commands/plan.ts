import { planApply } from '../../provision/apply.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { withGateways } from '../gateways.ts';
import { print, printJson, warn } from '../output.ts';
import { describePlan, formatPlans } from '../plan-view.ts';
import { type ApplyFlags, readDesired } from './apply.ts';

export async function run([path = DEFAULT_INVENTORY]: string[], flags: ApplyFlags & { check?: boolean }) {
  const desired = readDesired(path, flags);
  const plans = await withGateways(path, desired.inventory, flags, (sessions, reach) =>
    planApply(sessions, desired, { ...flags, reach }),
  );
  const changed = plans.some((plan) => plan.changed);
  if (flags.json) printJson({ changed, gateways: plans.map(describePlan) });
  else {
    print(formatPlans(plans));
    for (const warning of plans.flatMap(({ warnings }) => warnings)) warn(warning);
  }
  return changed && flags.check ? 2 : 0;
}
