// sync --watch: rounds without end, and a log that says each thing once.
import { silent } from '../engine/run/events.ts';
import { rollOut } from '../engine/run/rollout.ts';
import { electionCheck } from '../features/carp/election.ts';
import type { Inventory } from '../inventory/schema.ts';
import { describeProblem, Failure, messageOf, type Problem } from '../lib/errors.ts';
import { chosenGateways } from '../operations/gateways/limit.ts';
import { closeSessions, openSessions } from '../operations/gateways/sessions.ts';
import { accountOf } from '../operations/review/history.ts';
import { authorOf } from '../operations/review/operator.ts';
import { announce, type Announcement } from '../operations/sync/announce.ts';
import { intentOf, planRound } from '../operations/sync/round.ts';
import { keepWatch, TIMING } from '../operations/sync/watch.ts';
import type { ChangeFlags } from './change.ts';
import { prepareReconnects, reachFor } from './gateways.ts';
import { plural, print, printable, say } from './output.ts';
import { describePlan, formatPlans } from './plan-view.ts';
import { holdSignals, interruptibly } from './signals.ts';
import { changedOrigins, describeStatus, statusOf } from './sync-view.ts';

export interface SyncFlags extends ChangeFlags {
  watch?: boolean;
  resume?: boolean;
  dryRun?: boolean;
  interval?: number;
}

class Log {
  private standing = { warning: new Set<string>(), error: new Set<string>() };

  constructor(private readonly json = false) {}

  write(event: string, message: string, data: object = {}, below?: string): void {
    const time = new Date().toISOString().replace(/\.\d+/, '');
    if (this.json) return print(JSON.stringify({ time, event, message, ...data }));
    if (event in this.standing) return say(`${time} ${event}: ${printable(message)}`);
    print(`${time} ${printable(message)}${below ? `\n${below}` : ''}`);
  }

  /** Logs the current findings, except those that were logged last time. */
  hold(event: 'warning' | 'error', messages: string[]): void {
    for (const message of messages) if (!this.standing[event].has(message)) this.write(event, message);
    this.standing[event] = new Set(messages);
  }
}

export async function watch(path: string, local: Inventory, flags: SyncFlags): Promise<void> {
  const gateways = chosenGateways(local, flags.limit);
  const reach = reachFor(path, flags);
  const signal = holdSignals();
  const log = new Log(flags.json);
  let { resume } = flags;
  let inStep = false;

  function report(problems: Problem[]): void {
    log.hold('error', problems.map(describeProblem));
    if (problems.length === 0 && !inStep) log.write('ready', 'in step with the clusters, and watching');
    inStep = problems.length === 0;
  }

  async function change() {
    const sessions = await openSessions(gateways, reach);
    try {
      const round = await planRound(sessions, { ...flags, path, local, reach, resume, signal });
      const { plans } = round;
      log.hold('warning', [...sessions.flatMap(({ notices }) => [...notices]), ...round.warnings]);
      signal.throwIfAborted();
      if (plans.length > 0) {
        await prepareReconnects(sessions, plans);
        // The first signal lets a change that has begun finish.
        const run = await interruptibly(({ confirming }) =>
          rollOut(sessions, plans, {
            ...intentOf(plans),
            author: authorOf(path),
            accountOf,
            reporter: silent,
            revertAfter: flags.revertAfter,
            verifyTogether: electionCheck(sessions, plans),
            confirming,
          }),
        );
        const learnt = changedOrigins(round);
        log.write(
          'change',
          `run ${run}: ${plural(learnt.length, 'change')}`,
          { run, learnt, gateways: plans.map(describePlan) },
          formatPlans(plans),
        );
      }
      // A later rollback is to pause it again.
      resume = false;
      return round;
    } finally {
      closeSessions(sessions);
      // The outcome of one round is not that of the watch.
      holdSignals();
    }
  }

  const watcher = {
    async round() {
      const { announcements, listings, problems } = await change();
      const told = (one: Announcement) => log.write('status', describeStatus(statusOf(one)), statusOf(one));
      problems.push(...(await announce(announcements, told)));
      if (!signal.aborted) report(problems);
      return { listings, complete: problems.length === 0 };
    },
    failed(error: unknown) {
      // Stopping aborts the requests in flight, so only a failed change is worth reporting then.
      if (signal.aborted && !(error instanceof Failure && error.exitStatus > 1)) return;
      report(error instanceof Failure ? error.problems : [{ cause: messageOf(error) }]);
    },
    lostWatch: report,
  };
  await keepWatch(watcher, { ...TIMING, interval: flags.interval ?? TIMING.interval }, signal);
  log.write('stopped', 'stopped');
}
