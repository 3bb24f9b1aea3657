// What a gateway was last told to serve, and its drift from that. The inventory file may have newer edits.
import { isDeepStrictEqual } from 'node:util';
import { type GatewayPlan, sessionOf } from '../../engine/plan/plan.ts';
import type { Session } from '../../engine/plan/session.ts';
import { isCheck } from '../../engine/plan/tasks.ts';
import { heldAddresses, peerOf } from '../../features/carp/election.ts';
import { planPaired } from '../../features/carp/plan.ts';
import type { Inventory } from '../../inventory/schema.ts';
import { buildTopology } from '../../inventory/topology/topology.ts';
import type { Topology } from '../../inventory/topology/types.ts';
import { Refusal } from '../../lib/errors.ts';
import { RELEASE } from '../../lib/release.ts';
import { planApply } from '../apply/apply.ts';
import { offlineTasks, type Play } from '../apply/play.ts';
import { appliedInventory, effectiveInventory } from '../gateways/applied.ts';
import { differences } from '../gateways/edits.ts';
import type { Connector } from '../gateways/sessions.ts';

export interface Served {
  inventory: Inventory;
  topology: Topology;
}

/** Includes what sync has learnt. It is undefined until something has been applied under this gateway's name. */
export function servedBy(session: Session): Served | undefined {
  const inventory = effectiveInventory(session);
  if (!inventory?.gateways.some(({ name }) => name === session.gateway)) return undefined;
  return { inventory, topology: buildTopology(inventory, session.gateway) };
}

export function mustServe(session: Session): Served {
  const served = servedBy(session);
  if (served) return served;
  throw new Refusal({
    place: session.gateway,
    cause: 'nothing has been applied yet',
    fix: 'run "ocpgw-provision apply"',
  });
}

/** How the inventories that the gateways of a pair were last given differ. */
export function disagreement(sessions: Session[]): string[] {
  const [first, second] = sessions.map(appliedInventory);
  return first && second ? differences(first, second).map(({ text }) => text) : [];
}

const summariesOf = ({ tasks }: GatewayPlan) =>
  tasks.flatMap(({ task, changes }) => (isCheck(task) ? [] : changes.map(({ summary }) => summary)));

/** This release would render other files, which is not drift. So the gateway is compared with its stored tasks. */
async function driftFromStoredTasks(session: Session, group: Session[]): Promise<string[]> {
  const { state } = session;
  const { tasks, ...manifest } = state.manifest;
  const plan = await planPaired(session, 'inspect', {
    goal: { tasks, previous: tasks, removes: () => false, variables: {} },
    context: {
      secrets: state.secrets,
      addresses: heldAddresses(session),
      peer: peerOf(session, group),
    },
    manifest,
    record: false,
  });
  return summariesOf(plan);
}

/** The user's roles may have been edited to use variables that the inventory last applied does not have. */
function rendersWith(play: Play, inventory: Inventory): boolean {
  if (play.roles.every(({ builtIn }) => builtIn)) return true;
  try {
    for (const { name } of inventory.gateways) offlineTasks(play, inventory, buildTopology(inventory, name));
    return true;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}

/**
 * For each gateway, the changes that would bring it back to the inventory last applied. It needs no secret at
 * hand, as the gateway keeps those that were applied. Throws the Refusal that an apply would meet.
 */
export async function driftOf(sessions: Session[], play: Play, reach: Connector) {
  const found = new Map<string, { drift: string[]; setUpBy?: string | undefined }>();
  for (const group of disagreement(sessions).length > 0 ? sessions.map((one) => [one]) : [sessions]) {
    const [first] = group;
    const inventory = first && appliedInventory(first);
    if (!inventory) continue;
    if (!rendersWith(play, inventory)) {
      for (const session of group)
        found.set(session.gateway, { drift: await driftFromStoredTasks(session, group) });
      continue;
    }
    const secrets = first.state.secrets;
    for (const plan of await planApply(group, { inventory, secrets, play }, { reach, inspect: true })) {
      const session = sessionOf(plan, group);
      const { release } = session.state.manifest;
      const changes = summariesOf(plan);
      const drift =
        release === RELEASE || changes.length === 0 ? changes : await driftFromStoredTasks(session, group);
      found.set(session.gateway, { drift, setUpBy: isDeepStrictEqual(drift, changes) ? undefined : release });
    }
  }
  return found;
}
