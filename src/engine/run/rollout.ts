// Takes plans through the transaction, on one gateway or on both of a pair.
import { Interrupted, OutcomeUnknown } from '../../lib/errors.ts';
import { RELEASE } from '../../lib/release.ts';
import type { Edit } from '../plan/edit.ts';
import { recordChanges } from '../plan/manifest.ts';
import { type GatewayPlan, sessionOf } from '../plan/plan.ts';
import { Session } from '../plan/session.ts';
import { type Description, newRunId, outdated, SNAPSHOT_VERSION } from '../plan/store.ts';
import { reported, type Reporter } from './events.ts';
import { describeFailure, divided } from './outcome.ts';
import { arm, lock, stage } from './preparation.ts';
import { Run } from './run.ts';
import { type Schedule, scheduleOf } from './schedule.ts';
import { type Guard, takeTurn } from './turn.ts';

const DEFAULT_TIMER = 60;
const TIMER_LIMIT = 900;
const HISTORY_LENGTH = 100;
const EDITS_KEPT = 500;
/** The master's timer runs this many seconds longer, so that the standby has stepped aside when the master reverts. */
const MASTER_LEAD = 5;

/** What a gateway keeps about a run, for those who ask later. */
export interface Account {
  /** One line. */
  summary: string;
  /** The text of the snapshot's plan.json. */
  plan: string;
  /** The inventory's fields that the run changes. */
  fields: Pick<Edit, 'path' | 'before' | 'after'>[];
}

export interface RolloutOptions {
  command: string;
  author: Pick<Description, 'who' | 'commit' | 'dirty' | 'plannedBy'> & { operator: string };
  accountOf(plan: GatewayPlan): Account;
  reporter: Reporter;
  /** Seconds. */
  revertAfter?: number | undefined;
  signal?: AbortSignal | undefined;
  /** Called at the point from which the run may last, whatever becomes of this process. */
  confirming?: (() => void) | undefined;
  /** Set for a rollback and the like, which the manifest's history does not list. */
  unrecorded?: boolean;
  /** Take /var/db/ocpgw away too. */
  purge?: boolean;
  /** A check that needs both gateways, made after both have been changed. */
  verifyTogether?: (() => Promise<void>) | undefined;
}

interface Member {
  plan: GatewayPlan;
  schedule: Schedule;
  run: Run;
  about: Description;
  account: Account;
}

/** The time that the run may spend on downloads. On a pair each gateway also waits for those of the other. */
function downloadSeconds(plans: GatewayPlan[], sessions: Session[]): number {
  return plans
    .flatMap((plan) =>
      plan.tasks.flatMap(({ changes }) =>
        changes.map(({ digest }) => sessionOf(plan, sessions).payloads.change(digest)),
      ),
    )
    .reduce((sum, { leaves, waits = 0 }) => sum + (leaves?.installs ? waits : 0), 0);
}

function enlist(
  plan: GatewayPlan,
  session: Session,
  id: string,
  now: Date,
  paired: boolean,
  downloads: number,
  options: RolloutOptions,
): Member {
  const { manifest } = plan;
  const secrets = session.payloads.secrets(plan.secrets);
  const history = options.unrecorded ? manifest.history : [...manifest.history, id].slice(-HISTORY_LENGTH);
  const seconds = (options.revertAfter ?? DEFAULT_TIMER) + (paired && !plan.standby ? MASTER_LEAD : 0);
  const known = [secrets, session.state.secrets].flatMap(Object.values) as string[];
  const { command, author } = options;
  const when = now.toISOString().replace(/\.\d+/, '');
  const account = options.accountOf(plan);
  // A rollback adds to the record of edits like any other run, so that an old inventory does not undo it unnoticed.
  const made = account.fields.map((field) => ({
    ...field,
    operator: author.operator,
    command,
    when,
    run: id,
  }));
  const edits = manifest.inventory ? [...(plan.previous.edits ?? []), ...made].slice(-EDITS_KEPT) : undefined;
  return {
    plan,
    account,
    schedule: scheduleOf(
      plan,
      session,
      recordChanges(session.facts, { ...manifest, history, edits }, secrets),
    ),
    run: new Run(session, id, { seconds, limit: Math.max(TIMER_LIMIT, 2 * seconds) + downloads }, known),
    about: {
      version: SNAPSHOT_VERSION,
      command,
      ...author,
      when,
      summary: account.summary,
      release: RELEASE,
      rebuilt: session.rebuilt || undefined,
    },
  };
}

/** Waits for all, so that no gateway is still at work when one has failed. One whose timer has run out has stopped. */
async function all(members: Member[], work: (member: Member) => Promise<void>): Promise<void> {
  const working = members.map((member) => Promise.race([work(member), member.run.lapsed]));
  for (const result of await Promise.allSettled(working)) {
    if (result.status === 'rejected') throw result.reason;
  }
}

async function change(members: Member[], options: RolloutOptions): Promise<void> {
  const { reporter, signal } = options;
  const interruption = new Interrupted({ cause: 'interrupted' });
  const interrupted = new Promise<never>((_, reject) =>
    signal?.addEventListener('abort', () => reject(interruption)),
  );
  interrupted.catch(() => {});
  const guard: Guard = (promise) =>
    Promise.race([interrupted, ...members.map(({ run }) => run.lapsed), promise]);
  const gateway = members.map(({ run }) => run.gateway).join(', ');
  const phase = async (title: string, work: () => Promise<void>) => {
    await reported(reporter, { gateway, title }, work);
    if (signal?.aborted) throw interruption;
  };

  await phase('Take the lock', async () => {
    // The locks are taken in the inventory's order, so that two runs cannot each get one of them.
    for (const { run, schedule, about } of members) {
      await lock(run, schedule, `${about.command} by ${about.who}, since ${about.when}`);
    }
  });
  await phase('Stage and validate the files', () =>
    all(members, ({ run, schedule }) => stage(run, schedule)),
  );
  await phase('Write a snapshot and arm the revert timer', () =>
    all(members, ({ run, schedule, about, account }) =>
      arm(
        run,
        schedule,
        about,
        account.plan,
        members.length > 1 ? run.timer.seconds + 2 * MASTER_LEAD : undefined,
      ),
    ),
  );

  const order = standbyFirst(members);
  for (const turn of ['first', 'main', 'last'] as const) {
    for (const member of order) {
      const reached = reachedAfter(turn, member, order).map(({ run }) => run);
      await takeTurn(member.run, member.schedule.turns[turn], reporter, guard, reached);
    }
  }
  const { verifyTogether } = options;
  if (verifyTogether) await phase('See that each VIP has one master', () => guard(verifyTogether()));
  for (const { run, schedule } of order) await takeTurn(run, schedule.turns.final, reporter, guard, []);
}

/** The standby is reached again after the last change to either gateway, as the master's may have cut it off. */
function reachedAfter(turn: keyof Schedule['turns'], member: Member, order: Member[]): Member[] {
  const standby = order.length > 1 ? order.find(({ plan }) => plan.standby) : undefined;
  const comesBack = standby !== undefined && standby.schedule.turns.last.length > 0;
  if (turn === 'last') return member === standby && comesBack ? [standby] : [];
  if (turn !== 'main') return [];
  return standby && member !== standby && !comesBack ? [member, standby] : [member];
}

const standbyFirst = (members: Member[]) =>
  members.toSorted((a, b) => Number(b.plan.standby) - Number(a.plan.standby));

/** The standby steps aside first and comes back last, as it did for the change. */
async function restore(members: Member[]) {
  const [last, ...rest] = standbyFirst(members).map(({ run }) => run);
  if (!last) return [];
  if (rest.length === 0) return [{ run: last, outcome: await last.settle() }];
  await last.abandon();
  const outcomes = await Promise.all(rest.map(async (run) => ({ run, outcome: await run.settle() })));
  const back = outcomes.every(({ outcome }) => outcome === 'restored' || outcome === 'untouched');
  if (back && last.touched) await last.mark('peer-restored');
  return [{ run: last, outcome: await last.settle() }, ...outcomes];
}

/** The master is confirmed first. A standby that reverts alone can stay out of the way, but a master could not. */
async function confirm(members: Member[], { purge }: RolloutOptions): Promise<void> {
  const [master, standby] = standbyFirst(members).reverse();
  if (!master) return;
  const ask = ({ run, about }: Member, insist: boolean) =>
    run.confirm(outdated(run.earlier, { ...about, id: run.id, state: 'confirmed' }), { purge, insist });

  await standby?.run.mark('peer-in-doubt');
  const outcome = await ask(master, false);
  if (outcome !== 'confirmed')
    throw new Error(`${master.run.gateway}: the confirmation did not get through in time`);
  const second = standby && (await ask(standby, true));
  if (standby && second !== 'confirmed') throw divided(master.run, standby.run, second);
}

/** Returns the run's id. Throws a Failure whose class says what became of the gateways. */
export async function rollOut(
  sessions: Session[],
  plans: GatewayPlan[],
  options: RolloutOptions,
): Promise<string> {
  const now = new Date();
  const id = newRunId(now);
  const changing = plans.filter(({ changed }) => changed);
  const members = changing.map((plan) =>
    enlist(
      plan,
      sessionOf(plan, sessions),
      id,
      now,
      changing.length > 1,
      downloadSeconds(changing, sessions),
      options,
    ),
  );
  const gateway = changing.map((plan) => plan.gateway).join(', ');
  try {
    await change(members, options);
    if (options.signal?.aborted) throw new Interrupted({ cause: 'interrupted' });
    options.confirming?.();
    await reported(options.reporter, { gateway, title: 'Confirm' }, () => confirm(members, options));
    return id;
  } catch (error) {
    if (error instanceof OutcomeUnknown) throw error;
    const outcomes = members.some(({ run }) => run.touched)
      ? await reported(options.reporter, { gateway, title: 'Restore the snapshot' }, () => restore(members))
      : await restore(members);
    throw describeFailure(error, outcomes, changing);
  } finally {
    for (const { run } of members) run.close();
  }
}
