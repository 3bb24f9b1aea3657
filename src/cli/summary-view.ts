// The opening of every plan: what it means, in a few lines that a person can review.
import type { Effect } from '../engine/plan/effect.ts';
import { groupBy, listOf } from '../features/effects.ts';
import type { PlanDocument } from '../operations/review/document.ts';
import { paint, plural, printable } from './output.ts';

export interface Section {
  title: string;
  lines: string[];
}

/** With their titles and the totals of a pair, these stay within 40 lines. */
const SECTIONS: { topic: Effect['topic']; title: string; most: number; otherwise?: string }[] = [
  { topic: 'service', title: 'What it means', most: 12 },
  { topic: 'access', title: 'Who gains or loses access', most: 14, otherwise: 'nobody' },
  { topic: 'inventory', title: 'Inventory', most: 6 },
];

/** A sentence that holds for only one gateway of a pair names that gateway. */
function linesOf(plans: PlanDocument[], topic: Effect['topic']): string[] {
  const all = plans.flatMap(({ name, effects }) =>
    effects.flatMap((effect) => (effect.topic === topic ? { name, text: effect.text } : [])),
  );
  return groupBy(all, ({ text }) => text).map((same) => {
    const [{ name, text }] = same;
    return new Set(same.map(({ name }) => name)).size < plans.length ? `${name}: ${text}` : text;
  });
}

/** With `whole`, no line is left out. Without `judged`, silence about access does not mean that nobody is affected. */
export function sectionsOf(plans: PlanDocument[], { whole = false, judged = true } = {}): Section[] {
  if (plans.every(({ effects }) => effects.length === 0)) return [];
  return SECTIONS.flatMap(({ topic, title, most, otherwise }) => {
    const lines = linesOf(plans, topic);
    if (lines.length === 0) return otherwise && judged ? { title, lines: [otherwise] } : [];
    if (whole || lines.length <= most) return { title, lines };
    const more = `and ${lines.length - most + 1} more; --json lists them all`;
    return { title, lines: [...lines.slice(0, most - 1), more] };
  });
}

export function totalOf({ name, changed, changes }: PlanDocument): string {
  if (!changed) return `${name}: no changes`;
  if (changes.length === 0) return `${name}: only its record of the inventory changes`;
  return `${name}: ${plural(changes.length, 'change')}`;
}

export function totalWithRoles(plan: PlanDocument): string {
  const roles = plan.changes.map(({ role }) => role);
  return totalOf(plan) + (roles.length > 0 ? `, in ${listOf(roles, Infinity)}` : '');
}

export function formatSections(sections: Section[]): string {
  const item = (line: string) => `  ${printable(line).replaceAll('\n', ' ')}`;
  return sections.flatMap(({ title, lines }) => [paint('bold', `${title}:`), ...lines.map(item)]).join('\n');
}

export function formatSummary(plans: PlanDocument[]): string {
  const totals = plans.map(totalWithRoles).join('\n');
  return [formatSections(sectionsOf(plans)), totals].filter(Boolean).join('\n\n');
}
