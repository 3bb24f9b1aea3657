import { digestOf, type GatewayPlan, type PlannedChange } from '../engine/plan/plan.ts';
import { isCheck } from '../engine/plan/tasks.ts';
import { runningOrder } from '../engine/run/schedule.ts';
import { type Origin, origins } from '../inventory/learnt/origins.ts';
import { type Attributes, sameAttributes } from '../openbsd/files.ts';
import { parseState } from '../operations/gateways/sync-record.ts';
import { colourDiff, paint, plural, printable, table } from './output.ts';

const ORIGINS_SHOWN = 30;

function summaryOf({ summary, file, irreversible }: PlannedChange): string {
  const attributes = ({ mode, owner, group }: Attributes) => `${mode} ${owner}:${group}`;
  const { before, after, note } = file ?? {};
  const notes = [
    after && !before && attributes(after),
    after && before && !sameAttributes(before, after) && `${attributes(before)} -> ${attributes(after)}`,
    note,
    irreversible && 'cannot be undone',
  ].filter(Boolean);
  return notes.length > 0 ? `${summary} (${notes.join('; ')})` : summary;
}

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

/** A plan as data, in the order of the run. This is what --json prints. */
export function describePlan(plan: GatewayPlan) {
  return {
    name: plan.gateway,
    changed: plan.changed,
    digest: digestOf(plan),
    changes: runningOrder(plan).flatMap(({ plan: planned, steps }) =>
      !planned || isCheck(planned.task)
        ? []
        : steps.map(({ change }) => ({
            role: planned.task.role,
            task: planned.task.name,
            summary: summaryOf(change),
            path: change.file?.path,
            diff: change.file?.diff,
          })),
    ),
    learnt: learntIn(plan),
    warnings: plan.warnings,
  };
}

function formatOne({ name, changed, changes }: ReturnType<typeof describePlan>): string {
  if (!changed) return `${name}: no changes`;
  if (changes.length === 0) return `${name}: only its record of the inventory changes`;
  const width = Math.max(...changes.map(({ role }) => role.length));
  return [
    ...changes.flatMap(({ diff }) => (diff ? `${colourDiff(diff)}\n` : [])),
    paint('bold', `${name}: ${plural(changes.length, 'change')}`),
    ...changes.map(({ role, summary }) => `  ${paint('dim', role.padEnd(width))}  ${printable(summary)}`),
  ].join('\n');
}

export function formatPlans(plans: GatewayPlan[]): string {
  const ordered = plans.toSorted((a, b) => Number(b.standby) - Number(a.standby));
  const described = ordered.map(describePlan);
  const { learnt = [] } = described.find(({ changed }) => changed) ?? described[0] ?? {};
  const fromSync = learnt.length > 0 ? [`${paint('bold', 'Learnt by sync:')}\n${formatOrigins(learnt)}`] : [];
  return [...fromSync, ...described.map(formatOne)].join(
    plans.some(({ changed }) => changed) ? '\n\n' : '\n',
  );
}
