// Finds out which gateway is master: before a run to choose the order, and after it to see that there is only
// one.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Peer } from '../../engine/modules/module.ts';
import type { GatewayPlan } from '../../engine/plan/plan.ts';
import type { Session } from '../../engine/plan/session.ts';
import { Refusal } from '../../lib/errors.ts';
import { type Interface, interfaces } from '../../openbsd/ifconfig.ts';
import { carpTasks } from './variables.ts';

const PATIENCE_SECONDS = 10;

/** The addresses that the manifest says we hold on a gateway. */
export function heldAddresses({ state }: Session): string[] {
  return state.manifest.tasks.flatMap(({ module, params }) =>
    module === 'address' || module === 'carp' ? [(params as { address: string }).address] : [],
  );
}

/** Scores how much a gateway serves. Our addresses count for more than the owner's. */
function weight(session: Session): number {
  const ours = heldAddresses(session);
  return session.facts
    .get(interfaces)
    .filter(({ carp }) => !carp || carp.state === 'MASTER')
    .flatMap(({ carp, addresses }) =>
      addresses.map(({ address }) => (ours.includes(address) ? 1000 : carp ? 1 : 0)),
    )
    .reduce<number>((sum, points) => sum + points, 0);
}

export function peerOf(session: Session, sessions: Session[]): Peer | undefined {
  const [first, second] = sessions;
  if (!first || !second) return undefined;
  const standby = weight(second) > weight(first) ? first : second;
  return {
    standby: session === standby,
    interfaces: (session === first ? second : first).facts.get(interfaces),
  };
}

export const isMasterOf = (all: Interface[], address: string) =>
  all.some(
    ({ carp, addresses }) => carp?.state === 'MASTER' && addresses.some((held) => held.address === address),
  );

export const readInterfaces = (sessions: Session[]) =>
  Promise.all(sessions.map(async (session) => (await session.read([interfaces])).get(interfaces)));

async function oneMasterEach(sessions: Session[], plans: GatewayPlan[]): Promise<void> {
  const addresses = new Set(
    plans.flatMap(({ manifest }) => carpTasks(manifest.tasks).map(({ address }) => address)),
  );
  // A backup that cannot hear its master shows it only when its own timer runs out.
  const timers = (await readInterfaces(sessions))
    .flat()
    .map(({ carp }) => (carp ? 3 * carp.advbase + carp.advskew / 256 : 0));
  await sleep(Math.min(Math.max(...timers) + 0.5, 30) * 1000);

  for (const deadline = Date.now() + PATIENCE_SECONDS * 1000; ; await sleep(500)) {
    const both = await readInterfaces(sessions);
    const faults = [...addresses].flatMap((address) => {
      const masters = both.filter((live) => isMasterOf(live, address)).length;
      return masters === 1 ? [] : `${address} has ${masters === 0 ? 'no master' : 'two masters'}`;
    });
    if (faults.length === 0) return;
    if (Date.now() < deadline) continue;
    throw new Refusal({
      cause: faults.join('; '),
      fix: 'see that both links are up, and that the switch and your own pf rules pass CARP (protocol 112, to 224.0.0.18)',
    });
  }
}

/** The check for a run that touches CARP on a pair; other runs need not wait for it. */
export function electionCheck(sessions: Session[], plans: GatewayPlan[]) {
  const touched = plans.some(({ tasks }) =>
    tasks.some(({ task, removal, changes }) => task.module === 'carp' && !removal && changes.length > 0),
  );
  return touched && plans.length > 1 ? () => oneMasterEach(sessions, plans) : undefined;
}
