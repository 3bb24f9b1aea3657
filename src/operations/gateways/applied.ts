// Reads the inventory that a gateway's manifest holds, and checks a new one against it.
import { isDeepStrictEqual } from 'node:util';
import { type Manifest, readManifest } from '../../engine/plan/manifest.ts';
import { Session } from '../../engine/plan/session.ts';
import { MANIFEST } from '../../engine/plan/store.ts';
import { checkInventory } from '../../inventory/check.ts';
import { merge } from '../../inventory/learnt/merge.ts';
import type { Gateway, Inventory } from '../../inventory/schema.ts';
import { messageOf, type Problem, Refusal } from '../../lib/errors.ts';
import { once } from '../../lib/once.ts';
import { fileState } from '../../openbsd/files.ts';
import type { Connector } from './sessions.ts';
import { parseState } from './sync-record.ts';

export const recordedInventory = once(({ inventory }: Manifest) =>
  inventory === undefined ? undefined : checkInventory(inventory),
);

/** It is checked again, so that an inventory from an earlier release gets today's defaults. */
export const appliedInventory = ({ state }: Session) => recordedInventory(state.manifest);

/** What a manifest has the gateway serve: its inventory, with what sync has learnt. */
export function inventoryOf(gateway: string, manifest: Manifest): Inventory | undefined {
  const inventory = recordedInventory(manifest);
  return inventory && merge(inventory, parseState(gateway, manifest.sync)?.clusters ?? {}).inventory;
}

export function effectiveInventory({ gateway, state }: Session): Inventory | undefined {
  return inventoryOf(gateway, state.manifest);
}

/** Each operator may reach the gateways in their own way, so these fields are left out of every comparison. */
export function withoutAccess(inventory: Inventory) {
  const gateways = inventory.gateways.map(({ host, user, port, identityFile, ...rest }) => rest);
  return { ...inventory, gateways };
}

export function sameInventory(a: Inventory, b: Inventory): boolean {
  return sameJson(withoutAccess(a), withoutAccess(b));
}

/** Compares two values as JSON, in which an undefined field equals a missing one. */
export function sameJson(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify([a])), JSON.parse(JSON.stringify([b])));
}

export function refuseStranger(session: Session, applied: Inventory | undefined, inventory: Inventory): void {
  const domains = ({ clusters }: Inventory) =>
    clusters.map(({ name, baseDomain }) => `${name}.${baseDomain}`);
  if (!applied || domains(applied).some((domain) => domains(inventory).includes(domain))) return;
  throw new Refusal({
    place: session.gateway,
    cause: `it serves ${domains(applied).join(', ')}, which this inventory would remove, as it has only ${domains(inventory).join(', ')}`,
    fix: 'list all of its clusters in one inventory; or, if they are to go, add --replace',
  });
}

async function stillServing(gateway: Gateway, reach: Connector): Promise<Problem[]> {
  const fix = `put it back into the inventory, run "ocpgw-provision destroy --limit ${gateway.name}", and then take it out`;
  let session;
  try {
    session = new Session(gateway.name, await reach(gateway));
    await session.gather([fileState(MANIFEST)]);
  } catch (error) {
    return [
      {
        place: gateway.name,
        cause: 'has left the inventory, and cannot be asked whether it still holds the VIPs',
        detail: messageOf(error),
        fix: `${fix}\nif it is gone for good, add --forget ${gateway.name}`,
      },
    ];
  } finally {
    session?.connection.close();
  }
  if (readManifest(gateway.name, session.facts).tasks.length === 0) return [];
  return [{ place: gateway.name, cause: 'has left the inventory, and still holds the VIPs', fix }];
}

/** A peer that is dropped and not destroyed would fight the other gateway for the VIPs. */
export async function refuseDropped(
  sessions: Session[],
  inventory: Inventory,
  reach: Connector,
  forget?: string,
) {
  const known = new Map(
    sessions.flatMap((session) => appliedInventory(session)?.gateways ?? []).map((one) => [one.name, one]),
  );
  const stays = (old: Gateway) =>
    inventory.gateways.some(({ name, address }) => name === old.name || address === old.address);
  const dropped =
    known.size < 2 ? [] : [...known.values()].filter((old) => !stays(old) && old.name !== forget);
  const problems = (await Promise.all(dropped.map((gateway) => stillServing(gateway, reach)))).flat();
  if (problems.length > 0) throw new Refusal(problems);
}
