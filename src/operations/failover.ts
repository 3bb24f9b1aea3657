// Moves the VIPs by demoting their holder. The demotion lasts until --restore, or until that gateway reboots.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Session } from '../engine/plan/session.ts';
import { pendingRun } from '../engine/plan/store.ts';
import { DEMOTION, failedOver } from '../features/carp/demotion.ts';
import { isMasterOf, readInterfaces } from '../features/carp/election.ts';
import { leadOf } from '../features/carp/lead.ts';
import { carpTasks } from '../features/carp/variables.ts';
import { daemonFacts, features } from '../features/index.ts';
import { relaydSummary } from '../features/relayd/relayctl.ts';
import { OutcomeUnknown, type Problem, Refusal, RolledBack } from '../lib/errors.ts';
import { demoteCommand, FAILOVER, promoteCommand } from '../openbsd/carp.ts';
import { carpDemotion, interfaces } from '../openbsd/ifconfig.ts';
import { serviceRunning } from '../openbsd/rcctl.ts';
import { sh } from '../openbsd/shell.ts';
import { ConnectionLost } from '../ssh/types.ts';

const PATIENCE_SECONDS = 10;

export const failoverFacts = [interfaces, carpDemotion, failedOver, relaydSummary, ...daemonFacts];

export interface Move {
  from: Session;
  to: Session;
  /** Whether `from` is left demoted. */
  demote: boolean;
}

const tasksOf = ({ state }: Session) => state.manifest.tasks;
const carpOf = (session: Session) => carpTasks(tasksOf(session));
const vipsOf = ({ from, to }: Move) => [...new Set([from, to].flatMap(carpOf).map(({ address }) => address))];
const serves = (session: Session) =>
  carpOf(session).some(({ address }) => isMasterOf(session.facts.get(interfaces), address));

/** The gateway that was changed without its peer, and so wins whenever neither is demoted. */
export function leaderOf(sessions: Session[]): Session | undefined {
  const advskew = (session: Session) => leadOf(tasksOf(session))?.advskew ?? Infinity;
  return sessions.filter((session) => advskew(session) < Infinity).sort((a, b) => advskew(a) - advskew(b))[0];
}

/** Without `name` the VIPs leave the master. After a failover they stay where they are, so a repeat does no harm. */
export function planFailover(
  [first, second]: [Session, Session],
  name: string | undefined,
  restore: boolean,
): Move {
  const other = (session: Session) => (session === first ? second : first);
  const aside = [first, second].find(({ facts }) => facts.get(failedOver));
  const master = [first, second].find(serves) ?? first;
  const home = leaderOf([first, second]) ?? aside ?? master;
  if (restore) return { to: home, from: other(home), demote: false };
  const to =
    name === undefined ? other(aside ?? master) : [first, second].find(({ gateway }) => gateway === name);
  if (to) return { to, from: other(to), demote: true };
  throw new Refusal({
    cause: `the inventory has no gateway ${name}`,
    fix: `use --to ${first.gateway} or --to ${second.gateway}`,
  });
}

export function alreadyMoved(move: Move): boolean {
  const { from, to, demote } = move;
  const there = vipsOf(move).every((address) => isMasterOf(to.facts.get(interfaces), address));
  return !to.facts.get(failedOver) && from.facts.get(failedOver) === demote && (there || !demote);
}

const runs = ({ facts }: Session, daemon: string) => facts.get(serviceRunning(daemon));

function unready(move: Move): string[] {
  const { from, to } = move;
  const live = to.facts.get(interfaces);
  const activePools = ({ facts }: Session) =>
    (facts.get(relaydSummary) ?? [])
      .filter(({ status }) => status.startsWith('active'))
      .map(({ name }) => name);
  const demotion = to.facts.get(carpDemotion) - (to.facts.get(failedOver) ? DEMOTION : 0);
  return [
    ...vipsOf(move)
      .filter(
        (vip) =>
          !live.some(
            ({ carp, addresses }) =>
              carp && carp.state !== 'INIT' && addresses.some(({ address }) => address === vip),
          ),
      )
      .map((vip) => `it is not standing by for ${vip}`),
    ...activePools(from)
      .filter((name) => !activePools(to).includes(name))
      .map((name) => `its pool ${name} is not serving`),
    ...features
      .filter((feature) => feature.runsDaemon && runs(from, feature.name) && !runs(to, feature.name))
      .map(({ name }) => `${name} is not running`),
    ...(demotion > from.facts.get(carpDemotion)
      ? [`it is demoted by ${demotion}: a link is down, or pfsync is catching up`]
      : []),
    ...([from, to].some(({ facts }) => facts.get(pendingRun)) ? ['a change is under way'] : []),
  ];
}

export function refuseUnready(move: Move): void {
  if (vipsOf(move).length === 0)
    throw new Refusal({ cause: 'the pair holds no VIPs yet', fix: 'run "ocpgw-provision apply"' });
  const problems = unready(move).map((cause): Problem => ({
    place: move.to.gateway,
    cause: `not ready to take over: ${cause}`,
    fix: 'see "ocpgw-provision status" and "ocpgw-provision plan"',
  }));
  if (problems.length > 0) throw new Refusal(problems);
}

async function setDemoted(session: Session, wanted: boolean): Promise<void> {
  const { status, stderr } = await session.shell.run(
    wanted ? demoteCommand(FAILOVER, DEMOTION) : promoteCommand(FAILOVER),
  );
  if (status !== 0)
    throw new Refusal({ place: session.gateway, cause: "cannot change carp's demotion", detail: stderr });
}

async function arrived(move: Move): Promise<boolean> {
  for (const deadline = Date.now() + PATIENCE_SECONDS * 1000; Date.now() < deadline; await sleep(200)) {
    const [from = [], to = []] = await readInterfaces([move.from, move.to]);
    if (vipsOf(move).every((address) => isMasterOf(to, address) && !isMasterOf(from, address))) return true;
  }
  return false;
}

/** With equal demotions CARP moves nothing back unless it preempts, so even a restore demotes the holder for a moment. */
export async function failOver(move: Move): Promise<void> {
  const { from, to, demote } = move;
  const putBack = async () => {
    for (const session of [from, to]) await setDemoted(session, session.facts.get(failedOver));
  };
  try {
    await setDemoted(to, false);
    await setDemoted(from, true).catch(async (error: unknown) => {
      if (error instanceof Refusal) await putBack();
      throw error;
    });
    if (await arrived(move)) {
      await setDemoted(from, demote);
      await to.shell.run(sh`logger -t ocpgw ${`took the VIPs over from ${from.gateway}`}`);
      return;
    }
    await putBack();
  } catch (error) {
    if (!(error instanceof ConnectionLost)) throw error;
    throw new OutcomeUnknown({
      cause: error.message,
      fix: 'run "ocpgw-provision status" to see who is master, then this again',
    });
  }
  throw new RolledBack({
    place: to.gateway,
    cause: `did not become master within ${PATIENCE_SECONDS} s, so the demotions are as they were`,
    fix: 'compare "ifconfig carp" and "ifconfig -g carp" on both gateways',
  });
}
