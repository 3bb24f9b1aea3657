// A plan as Markdown, for a comment on a pull request. All text in it counts as the users' own.
import type { PlanDocument } from '../operations/review/document.ts';
import { printable } from './output.ts';
import { type Section, sectionsOf, totalOf, totalWithRoles } from './summary-view.ts';

/** The text of one list item. A zero-width space keeps a forge from making a mention, a reference or a link of it. */
export function escapeMarkdown(text: string): string {
  return printable(text)
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/[\\`*_[\]<>|~&$#!]|^[-+=]|(?<=^\d+)[.)](?= |$)/g, '\\$&')
    .replace(/[@#]|:(?=\/\/|[\w+-]+:)|\bwww(?=\.)/gi, '$&&#8203;');
}

/** The fence is longer than any run of backticks inside it. */
function fenced(diff: string): string {
  const longest = (diff.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}diff\n${printable(diff.trimEnd())}\n${fence}`;
}

const bullets = (lines: string[]) => lines.map((line) => `- ${escapeMarkdown(line)}`).join('\n');
const section = ({ title, lines }: Section) => `**${title}**\n\n${bullets(lines)}`;

function details(plan: PlanDocument): string[] {
  if (plan.changes.length === 0) return [];
  return [
    // A gateway's name is a DNS label, so it needs no escaping as HTML.
    `<details><summary>${totalOf(plan)}</summary>`,
    bullets(plan.changes.map(({ role, summary }) => `${role}: ${summary}`)),
    ...plan.changes.flatMap(({ diff }) => (diff ? fenced(diff) : [])),
    '</details>',
  ];
}

export function formatMarkdown(plans: PlanDocument[], warnings: string[], onlySummary: boolean): string {
  const sections = [
    ...sectionsOf(plans, { whole: !onlySummary }),
    { title: 'Warnings', lines: warnings },
    { title: 'Gateways', lines: plans.map(totalWithRoles) },
  ];
  return [
    '### ocpgw-provision plan',
    ...sections.filter(({ lines }) => lines.length > 0).map(section),
    ...(onlySummary ? [] : plans.flatMap(details)),
  ].join('\n\n');
}
