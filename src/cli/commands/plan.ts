import { existsSync, statSync } from 'node:fs';
import type { GatewayPlan } from '../../engine/plan/plan.ts';
import { writeAtomically } from '../../inventory/write.ts';
import { Refusal } from '../../lib/errors.ts';
import { quote } from '../../openbsd/shell.ts';
import { planApply } from '../../operations/apply/apply.ts';
import { documentOf } from '../../operations/review/document.ts';
import { lostWork } from '../../operations/review/lost-work.ts';
import { operatorOf } from '../../operations/review/operator.ts';
import { isSavedPlan, savePlan } from '../../operations/review/saved-plan.ts';
import { showPlans } from '../change.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { withGateways } from '../gateways.ts';
import { formatMarkdown } from '../markdown-view.ts';
import { print, say, warn } from '../output.ts';
import { formatSummary } from '../summary-view.ts';
import { type ApplyFlags, readDesired } from './apply.ts';

type PlanFlags = ApplyFlags & { check?: boolean; out?: string; summary?: boolean; format?: string };

function formatOf({ json, format = json ? 'json' : 'text' }: PlanFlags): string {
  if (!['text', 'markdown', 'json'].includes(format))
    throw new Refusal({
      cause: `there is no format "${format}"`,
      fix: 'give --format text, markdown or json',
    });
  if (json && format !== 'json')
    throw new Refusal({
      cause: `--json and --format ${format} do not go together`,
      fix: 'leave one of them out',
    });
  return format;
}

/** A slip such as "plan --out inventory.yaml" must not cost the inventory. */
function refuseOverwrite(out: string): void {
  if (!existsSync(out) || statSync(out).size === 0 || (statSync(out).isFile() && isSavedPlan(out))) return;
  throw new Refusal({ place: out, cause: 'exists, and is not a saved plan', fix: 'give --out another name' });
}

function show(plans: GatewayPlan[], format: string, summary: boolean): void {
  const warnings = plans.flatMap((plan) => plan.warnings);
  if (format === 'markdown') return print(formatMarkdown(plans.map(documentOf), warnings, summary));
  if (format === 'json' || !summary) return showPlans(plans, { json: format === 'json' });
  print(formatSummary(plans.map(documentOf)));
  warnings.forEach(warn);
}

export async function run([path = DEFAULT_INVENTORY]: string[], flags: PlanFlags) {
  const { out } = flags;
  const format = formatOf(flags);
  if (out !== undefined) refuseOverwrite(out);
  const desired = readDesired(path, flags, { optional: true });
  const plans = await withGateways(path, desired.inventory, flags, async (sessions, reach) => {
    const plans = await planApply(sessions, desired, { ...flags, reach });
    const lost = lostWork(sessions, desired.inventory, () => operatorOf(path));
    // A plan that is only looked at warns, so that the drift check still tells what differs.
    if (lost.length > 0 && out !== undefined && !flags.force) throw new Refusal(lost);
    const ending = flags.force ? '' : '; apply refuses that without --force';
    plans[0]?.warnings.unshift(...lost.map(({ cause }) => cause + ending));
    if (out !== undefined) writeAtomically(out, await savePlan(sessions, plans, desired, path, flags));
    return plans;
  });
  show(plans, format, flags.summary ?? false);
  if (out !== undefined) say(`Saved the plan. To apply it: ocpgw-provision apply --plan ${quote(out)}`);
  return plans.some(({ changed }) => changed) && flags.check ? 2 : 0;
}
