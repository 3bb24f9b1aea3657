import type { GatewayPlan } from '../engine/plan/plan.ts';
import { type Origin, origins } from '../inventory/learnt/origins.ts';
import { parseState } from '../operations/gateways/sync-record.ts';
import { documentOf, type PlanDocument } from '../operations/review/document.ts';
import { colourDiff, paint, printable, table } from './output.ts';
import { formatSections, sectionsOf, totalOf } from './summary-view.ts';

const ORIGINS_SHOWN = 30;

/** What the plan holds that is not in the inventory, and the object that each thing came from. */
export function learntIn({ gateway, previous, manifest }: GatewayPlan): Origin[] {
  return origins(parseState(gateway, previous.sync), parseState(gateway, manifest.sync));
}

export function formatOrigins(all: Origin[]): string {
  const marks = { added: paint('green', '  +'), removed: paint('red', '  -'), kept: '   ' };
  const rows = all
    .slice(0, ORIGINS_SHOWN)
    .map(({ change, cluster, source, what }) => [marks[change], cluster, printable(source), what]);
  const more = all.length - rows.length;
  return table(rows) + (more > 0 ? `\n     and ${more} more; --json lists them all` : '');
}

/** What --json prints of a plan. */
export function describePlan(plan: GatewayPlan) {
  return { ...documentOf(plan), learnt: learntIn(plan), warnings: plan.warnings };
}

/** The diffs, and then the steps. */
export function formatChanges(plan: PlanDocument): string {
  const { changes } = plan;
  if (changes.length === 0) return totalOf(plan);
  const width = Math.max(...changes.map(({ role }) => role.length));
  return [
    ...changes.flatMap(({ diff }) => (diff ? `${colourDiff(diff)}\n` : [])),
    paint('bold', totalOf(plan)),
    ...changes.map(({ role, summary }) => `  ${paint('dim', role.padEnd(width))}  ${printable(summary)}`),
  ].join('\n');
}

export function formatPlans(plans: GatewayPlan[]): string {
  const ordered = plans.toSorted((a, b) => Number(b.standby) - Number(a.standby));
  const described = ordered.map(describePlan);
  const { learnt = [] } = described.find(({ changed }) => changed) ?? described[0] ?? {};
  const fromSync = learnt.length > 0 ? `${paint('bold', 'Learnt by sync:')}\n${formatOrigins(learnt)}` : '';
  return [formatSections(sectionsOf(described)), fromSync, ...described.map(formatChanges)]
    .filter(Boolean)
    .join(plans.some(({ changed }) => changed) ? '\n\n' : '\n');
}
