// While a VIP moves, both gateways or neither may say that they are its master. A plan would take that for a fault.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Session } from '../../engine/plan/session.ts';
import { interfaces } from '../../openbsd/ifconfig.ts';
import { heldAddresses } from './election.ts';

const LONGEST_SECONDS = 30;

/** The seconds within which the VIPs that are changing hands will have done so, or 0 if none is. */
function handoverSeconds(sessions: Session[]): number {
  const all = sessions.flatMap(({ facts }) => facts.get(interfaces));
  const waits = sessions.flatMap(heldAddresses).flatMap((vip) => {
    const rivals = all.flatMap(({ carp, addresses }) =>
      carp && carp.state !== 'INIT' && addresses.some(({ address }) => address === vip) ? carp : [],
    );
    const masters = rivals.filter(({ state }) => state === 'MASTER');
    // A backup takes over after three silent intervals and its skew, which is less than a second.
    return masters.length === 1 ? [] : rivals.map(({ advbase }) => 3 * advbase + 2);
  });
  return Math.min(Math.max(0, ...waits), LONGEST_SECONDS);
}

/** Reads a pair's interfaces again until each VIP has one master. Two masters that outlast an election are real. */
export async function awaitHandover(sessions: Session[]): Promise<void> {
  if (sessions.length < 2) return;
  const deadline = Date.now() + handoverSeconds(sessions) * 1000;
  while (handoverSeconds(sessions) > 0 && Date.now() < deadline) {
    await sleep(250);
    await Promise.all(sessions.map((session) => session.read([interfaces], session.facts)));
  }
}
