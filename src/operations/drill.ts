// Times how long a silent node stays in its pools, and how long it takes to come back.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Session } from '../engine/plan/session.ts';
import { pendingRun } from '../engine/plan/store.ts';
import { cutCommand, drillState, liftCommand } from '../features/pf/cut.ts';
import { healthFacts, healthy, lastHealthyIn, poolHealth, serviceOf } from '../features/relayd/health.ts';
import { relaydSummary } from '../features/relayd/relayctl.ts';
import { REMOVAL_LIMIT } from '../inventory/openshift.ts';
import { addressesOf, type ClusterHost } from '../inventory/topology/hosts.ts';
import { isRelay } from '../inventory/topology/pools.ts';
import type { Pool } from '../inventory/topology/types.ts';
import { Interrupted, OutcomeUnknown, type Problem, Refusal } from '../lib/errors.ts';
import { tableEntries } from '../openbsd/anchors.ts';
import type { Fact } from '../openbsd/fact.ts';
import { ConnectionLost } from '../ssh/types.ts';
import { mustServe } from './status/served.ts';

const PATIENCE_SECONDS = REMOVAL_LIMIT + 5;
/** The gateway lifts the cut after this long, even if this process has died. */
export const CUT_SECONDS = PATIENCE_SECONDS + 10;
const POLL_MILLISECONDS = 250;

export const drillFacts = [...healthFacts, drillState];

/** One pool on one gateway, with the node's address in it. */
export interface Trial {
  session: Session;
  pool: Pool;
  address: string;
  /** Seconds from the cut, and from its end. Unset if it did not happen. */
  left?: number | undefined;
  returned?: number | undefined;
}

export interface Observer {
  signal: AbortSignal;
  note(text: string): void;
}

function obstacles({ gateway: place, facts }: Session): Problem[] {
  const drill = facts.get(drillState);
  const fix = 'try again when it has ended';
  return [
    ...(facts.get(pendingRun) ? [{ place, cause: 'a change is under way', fix }] : []),
    ...(drill?.timed ? [{ place, cause: `another drill has cut ${drill.node} off`, fix }] : []),
  ];
}

/** The pools in which the node is healthy. Refuses to take a pool's last healthy member. */
export function planDrill(sessions: Session[], node: ClusterHost): Trial[] {
  const addresses = addressesOf([node]);
  const problems = sessions.flatMap(obstacles);
  const trials = sessions.flatMap((session) => {
    const pools = poolHealth(mustServe(session).topology.pools, session.facts);
    const last = lastHealthyIn(pools, addresses).map(({ name }) => name);
    if (last.length > 0) {
      const cause = `${node.name} is the last healthy member of ${last.join(', ')}`;
      problems.push({ place: session.gateway, cause, fix: 'bring another member up first' });
    }
    return pools.flatMap((pool) =>
      healthy(pool)
        .filter(({ address }) => addresses.includes(address))
        .map(({ address }) => ({ session, pool, address })),
    );
  });
  if (problems.length > 0) throw new Refusal(problems);
  if (trials.length > 0) return trials;
  throw new Refusal({
    cause: `${node.name} is ${node.drained ? 'drained' : 'healthy in no pool'}, so there is nothing to time`,
    fix: 'choose a node that "ocpgw-provision status" shows as up',
  });
}

/** The members that get new connections. For a redirect that is pf's table, which lags relayd by up to a round. */
function receiving(pool: Pool): Fact<string[]> {
  if (!isRelay(pool)) return tableEntries(`relayd/${pool.name}`, pool.name);
  return {
    command: relaydSummary.command,
    parse: (output) =>
      (serviceOf(pool, relaydSummary.parse(output))?.tables[0]?.hosts ?? [])
        .filter(({ status }) => status === 'up')
        .map(({ address }) => address),
  };
}

/** Records when the node leaves or rejoins each pool. If a pool is left empty, it stops and returns that pool. */
async function time(session: Session, trials: Trial[], event: 'left' | 'returned', observer: Observer) {
  const since = performance.now();
  const elapsed = () => Math.round((performance.now() - since) / 100) / 10;
  const open = () => trials.filter((trial) => trial[event] === undefined);
  while (open().length > 0 && elapsed() < PATIENCE_SECONDS && !observer.signal.aborted) {
    await sleep(POLL_MILLISECONDS);
    const facts = await session.read(trials.map(({ pool }) => receiving(pool)));
    const members = ({ pool }: Trial) => facts.get(receiving(pool));
    const emptied = trials.find((trial) => members(trial).length === 0);
    if (emptied && event === 'left') return emptied.pool;
    const done = open().filter((trial) => members(trial).includes(trial.address) === (event === 'returned'));
    for (const trial of done) trial[event] = elapsed();
    const names = done.map(({ pool }) => pool.name).join(', ');
    if (names)
      observer.note(
        `${session.gateway}: ${event === 'left' ? 'out of' : 'back in'} ${names} after ${elapsed()} s`,
      );
  }
  return undefined;
}

async function drillOn(
  session: Session,
  node: ClusterHost,
  trials: Trial[],
  observer: Observer,
): Promise<Problem[]> {
  const { gateway: place, shell } = session;
  const cut = await shell.run(cutCommand(node.name, addressesOf([node]), CUT_SECONDS), {
    label: `cut ${node.name} off`,
  });
  if (cut.status !== 0) return [{ place, cause: `could not cut ${node.name} off`, detail: cut.stderr }];
  observer.note(`${place}: ${node.name} is cut off, for ${CUT_SECONDS} s at most`);
  const emptied = await time(session, trials, 'left', observer);
  await shell.run(liftCommand(cut.stdout.toString().trim()));
  observer.note(`${place}: the cut is lifted`);
  if (emptied)
    return [{ place, cause: `${emptied.name} lost its other members, so the drill was called off` }];
  await time(
    session,
    trials.filter(({ left }) => left !== undefined),
    'returned',
    observer,
  );
  return verdict(place, node.name, trials);
}

export function verdict(
  place: string,
  node: string,
  trials: Pick<Trial, 'pool' | 'left' | 'returned'>[],
): Problem[] {
  const names = (test: (trial: (typeof trials)[number]) => boolean) =>
    trials
      .filter(test)
      .map(({ pool }) => pool.name)
      .join(', ');
  const slow = names(({ left = Infinity }) => left > REMOVAL_LIMIT);
  const lost = names(({ left, returned }) => left !== undefined && returned === undefined);
  const problems: Problem[] = [];
  if (slow) {
    const cause = `${node} was still in ${slow} after ${REMOVAL_LIMIT} s`;
    problems.push({
      place,
      cause,
      fix: 'run "ocpgw-provision verify", which checks the probes and their timing',
    });
  }
  if (lost) {
    const cause = `${node} was not back in ${lost} ${PATIENCE_SECONDS} s after the cut`;
    problems.push({ place, cause, fix: '"ocpgw-provision status" says why it is down' });
  }
  return problems;
}

/** Fills in the trials' times, on all gateways at once, and returns what was wrong. */
export async function runDrill(node: ClusterHost, trials: Trial[], observer: Observer): Promise<Problem[]> {
  const sessions = [...new Set(trials.map(({ session }) => session))];
  const results = await Promise.allSettled(
    sessions.map((session) =>
      drillOn(
        session,
        node,
        trials.filter((trial) => trial.session === session),
        observer,
      ),
    ),
  );
  const problems = results.flatMap((result) => {
    if (result.status === 'fulfilled') return result.value;
    if (!(result.reason instanceof ConnectionLost)) throw result.reason;
    throw new OutcomeUnknown({
      cause: `lost the connection to ${result.reason.message}`,
      fix: `the gateway lifts the cut by itself within ${CUT_SECONDS} s; then run "ocpgw-provision status"`,
    });
  });
  if (observer.signal.aborted)
    throw new Interrupted({ cause: `interrupted; ${node.name} is no longer cut off` });
  return problems;
}
