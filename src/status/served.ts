// What a gateway has been told to serve, and how far it has strayed from that. The inventory's file may be ahead of both.
import { readStoredSecrets } from '../engine/manifest.ts';
import { isCheck } from '../engine/plan.ts';
import { Refusal } from '../errors.ts';
import type { Inventory } from '../inventory/schema.ts';
import { appliedInventory, effectiveInventory } from '../provision/applied.ts';
import { planApply } from '../provision/apply.ts';
import type { Recipe } from '../provision/recipe.ts';
import type { Connector } from '../provision/sessions.ts';

import { buildTopology } from '../topology/topology.ts';
import type { Topology } from '../topology/types.ts';
import type { Session } from '../transaction/session.ts';
import { differences } from './edits.ts';

export interface Served {
  inventory: Inventory;
  topology: Topology;
}

/** With what sync has learnt. Undefined until something has been applied under this gateway's name. */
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

/**
 * For each gateway, the changes that would bring it back to the inventory last applied. It needs no secret at
 * hand, as the gateway keeps those that were applied. Throws the Refusal that an apply would meet.
 */
export async function driftOf(sessions: Session[], recipe: Recipe, reach: Connector) {
  const drift = new Map<string, string[]>();
  for (const group of disagreement(sessions).length > 0 ? sessions.map((one) => [one]) : [sessions]) {
    const [first] = group;
    const inventory = first && appliedInventory(first);
    if (!inventory) continue;
    const secrets = readStoredSecrets(first.gateway, first.facts);
    for (const { session, tasks } of await planApply(group, { inventory, secrets, recipe }, { reach })) {
      const changes = tasks.flatMap(({ task, changes }) => (isCheck(task) ? [] : changes));
      drift.set(
        session.gateway,
        changes.map(({ summary }) => summary),
      );
    }
  }
  return drift;
}
