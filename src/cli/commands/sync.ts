import { Session } from '../../engine/plan/session.ts';
import { readInventory } from '../../inventory/read.ts';
import { describeProblem, Refusal } from '../../lib/errors.ts';
import { announce } from '../../operations/sync/announce.ts';
import { intentOf, planRound, type Round } from '../../operations/sync/round.ts';
import { carryOut } from '../change.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { withGateways } from '../gateways.ts';
import { paint, print, printable, printJson, say, warn } from '../output.ts';
import { describePlan, formatPlans } from '../plan-view.ts';
import { describeStatus, statusOf } from '../sync-view.ts';
import { type SyncFlags, watch } from '../sync-watch.ts';

const reportOf = ({ announcements, warnings, problems }: Round) => ({
  statuses: announcements.map(statusOf),
  warnings,
  problems,
});

function preview(round: Round, { json }: SyncFlags): void {
  const { plans } = round;
  const report = reportOf(round);
  if (json) return printJson({ changed: plans.length > 0, ...report, gateways: plans.map(describePlan) });
  const lines = report.statuses.map((status) => `would set the ${describeStatus(status)}`);
  if (plans.length > 0) lines.unshift(formatPlans(plans));
  print(lines.join('\n') || 'Nothing to do.');
}

/** Returns the problems that came up after the gateways were changed. */
async function perform(path: string, sessions: Session[], round: Round, flags: SyncFlags) {
  const { plans, announcements } = round;
  if (plans.length > 0 || announcements.length === 0 || flags.json)
    await carryOut(sessions, plans, { ...intentOf(plans), path }, flags, reportOf(round));
  return announce(announcements, (one) => {
    if (!flags.json) print(describeStatus(statusOf(one)));
  });
}

export async function run([path = DEFAULT_INVENTORY]: string[], flags: SyncFlags & { trust?: string }) {
  if (flags.watch && flags.dryRun)
    throw new Refusal({ cause: '--watch and --dry-run do not go together', fix: 'leave one of them out' });
  // If this flag stayed in a service's command line, each restart would accept whatever cluster answered.
  if (flags.watch && flags.trust !== undefined)
    throw new Refusal({
      cause: '--watch and --trust do not go together',
      fix: 'run it once without --watch',
    });
  const local = readInventory(path);
  if (flags.watch) return watch(path, local, flags);

  return withGateways(path, local, flags, async (sessions, reach) => {
    const round = await planRound(sessions, { ...flags, path, local, reach });
    const problems = [...round.problems];
    for (const warning of round.warnings) warn(warning);
    if (problems.length > 0 && round.plans.length + round.announcements.length === 0)
      throw new Refusal(problems);
    if (flags.dryRun) preview(round, flags);
    else problems.push(...(await perform(path, sessions, round, flags)));
    for (const problem of problems)
      say(`${paint('red', 'error:', process.stderr)} ${printable(describeProblem(problem))}`);
    // Exit status 1 would be wrong here, because it promises that no gateway was changed.
    return problems.length > 0 ? 2 : 0;
  });
}
