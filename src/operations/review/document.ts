// A plan as people and scripts may see it. --json prints this, and a saved plan and a snapshot keep it.
import * as z from 'zod';
import { TOPICS } from '../../engine/plan/effect.ts';
import type { GatewayPlan, PlannedChange } from '../../engine/plan/plan.ts';
import { isCheck } from '../../engine/plan/tasks.ts';
import { runningOrder } from '../../engine/run/schedule.ts';
import { type Attributes, sameAttributes } from '../../openbsd/files.ts';

export const planDocument = z.object({
  name: z.string(),
  changed: z.boolean(),
  effects: z.array(z.object({ topic: z.enum(TOPICS), text: z.string() })),
  changes: z.array(
    z.object({
      role: z.string(),
      task: z.string(),
      summary: z.string(),
      path: z.string().optional(),
      diff: z.string().optional(),
    }),
  ),
});
export type PlanDocument = z.infer<typeof planDocument>;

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

/** The changes are in the order of the run. */
export function documentOf(plan: GatewayPlan): PlanDocument {
  return {
    name: plan.gateway,
    changed: plan.changed,
    effects: plan.effects ?? [],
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
  };
}
