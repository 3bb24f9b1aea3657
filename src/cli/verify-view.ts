import { describeProblem, type Problem } from '../lib/errors.ts';
import type { Result, Verdict } from '../features/verdict.ts';
import { paint, printable, type Style, table } from './output.ts';
import { indent } from './status-view.ts';

const STYLES: Record<Result, Style> = { pass: 'green', fail: 'red', 'not checked': 'yellow' };

/** Places that found the same share a line. */
function merged(verdicts: Verdict[]): Verdict[] {
  const lines = new Map<string, Verdict>();
  for (const verdict of verdicts) {
    const key = JSON.stringify([verdict.clause, verdict.result, verdict.problems]);
    const earlier = lines.get(key);
    const note = [
      ...new Set([earlier?.note?.split('; ') ?? [], verdict.note?.split('; ') ?? []].flat()),
    ].join('; ');
    lines.set(key, { ...verdict, from: earlier ? `${earlier.from} ${verdict.from}` : verdict.from, note });
  }
  return [...lines.values()];
}

/** A fix is given once for the causes in a row that share it. */
function explained(problems: Problem[]): string[] {
  const distinct = [...new Map(problems.map((problem) => [describeProblem(problem), problem])).values()];
  return distinct.map((problem, index) => {
    const fix = problem.fix === distinct[index + 1]?.fix ? undefined : problem.fix;
    return indent(printable(describeProblem({ ...problem, fix })), 4);
  });
}

function section(title: string, verdicts: Verdict[]): string {
  const lines = merged(verdicts);
  const rows = lines.map(({ result, requirement, from, note = '' }) => [
    paint(STYLES[result], result),
    requirement,
    paint('dim', from),
    paint('dim', printable(note.replaceAll('; resolver', ','))),
  ]);
  const body = table(rows)
    .split('\n')
    .flatMap((row, index) => [row, ...explained(lines[index]!.problems)]);
  return `${paint('bold', title)}\n${indent(body.join('\n'))}`;
}

export function formatVerdicts(verdicts: Verdict[], domains: Map<string | undefined, string>): string {
  const titleOf = ({ cluster, clause }: Verdict) => {
    if (!cluster) return clause === 'gateway' ? 'Gateways' : 'Services and other names';
    return `${domains.get(cluster)}: ${clause.startsWith('dns-') ? 'DNS' : 'load balancer'}`;
  };
  const groups = [...new Set(verdicts.map(titleOf))].map(
    (title) => [title, verdicts.filter((verdict) => titleOf(verdict) === title)] as const,
  );
  const lines = groups.flatMap(([, own]) => merged(own));
  const count = (result: Result, word: string) => {
    const { length } = lines.filter((line) => line.result === result);
    return paint(length > 0 ? STYLES[result] : 'dim', `${length} ${word}`);
  };
  const total = [count('pass', 'passed'), count('fail', 'failed'), count('not checked', 'not checked')].join(
    ', ',
  );
  return [...groups.map(([title, own]) => section(title, own)), total].join('\n\n');
}
