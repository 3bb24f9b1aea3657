// What sync builds on: the last apply, as the gateways remember it. From the inventory file it takes only how to connect.
import { BUILT_IN_PLAYBOOK, loadPlaybook } from '../../engine/language/playbook.ts';
import type { Session } from '../../engine/plan/session.ts';
import type { SyncState } from '../../inventory/learnt/state.ts';
import type { Inventory } from '../../inventory/schema.ts';
import { Refusal } from '../../lib/errors.ts';
import type { Desired } from '../apply/apply.ts';
import { digestOfPlay, loadPlay, type Play } from '../apply/play.ts';
import { appliedInventory, sameInventory } from '../gateways/applied.ts';
import { sharedState, syncStateOf } from '../gateways/sync-record.ts';

const APPLY = 'run "ocpgw-provision apply" first';

function appliedTo(sessions: Session[], limited: boolean): Inventory {
  const [first, second] = sessions.map((session) => {
    const applied = appliedInventory(session);
    if (applied) return applied;
    throw new Refusal({ place: session.gateway, cause: 'no inventory has been applied to it', fix: APPLY });
  });
  if (second && !sameInventory(first!, second))
    throw new Refusal({ cause: 'the two gateways were last given different inventories', fix: APPLY });
  const missing = first!.gateways.find(({ name }) => !sessions.some(({ gateway }) => gateway === name));
  if (missing && !limited)
    throw new Refusal({
      place: missing.name,
      cause: 'is half of the pair, and has left the inventory',
      fix: APPLY,
    });
  return first!;
}

/** The inventory's playbook, if its files here are as last applied. Sync runs unattended, so it applies no edit of them. */
function appliedPlaybook({ playbook }: SyncState, inventory: Inventory, path: string): Play | undefined {
  if (playbook === undefined) return undefined;
  try {
    const play = loadPlay(path, {}, inventory);
    return digestOfPlay(play) === playbook ? play : undefined;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** The built-in roles that have been applied, with the templates that they had then. */
function builtInPlay({ roles: applied }: SyncState): Play {
  const overrides = Object.entries(applied).flatMap(([name, texts]) =>
    texts === 'own' ? [] : [[name, texts] as const],
  );
  const roles = loadPlaybook(BUILT_IN_PLAYBOOK, Object.fromEntries(overrides));
  const replaced = roles.find(({ name }) => applied[name] === 'own');
  if (!replaced)
    return { roles: roles.filter(({ name }) => name in applied), tags: undefined, partial: false };
  throw new Refusal({
    cause: `the last apply ran a role "${replaced.name}" of your own, and sync would put the built-in one in its place`,
    fix: "override that role's templates instead, or give yours another name; then run a plain apply",
  });
}

export function baseOf(sessions: Session[], limited: boolean, path: string): Desired & { sync: SyncState } {
  const inventory = appliedTo(sessions, limited);
  const sync = sharedState(sessions);
  const isOn = inventory.clusters.some(
    ({ sync }) => sync?.nodes ?? sync?.services ?? sync?.dns ?? sync?.front ?? sync?.bgp,
  );
  if (!sync || !isOn) {
    const fix = `give a cluster a "sync" section with one of its parts, and ${APPLY}`;
    throw new Refusal({ cause: 'the inventory last applied does not switch sync on', fix });
  }
  if (sessions.some((session) => syncStateOf(session)?.mixed)) {
    throw new Refusal({
      cause: 'part of a changed inventory was applied with --tags or --playbook, and sync would undo that',
      fix: `${APPLY}, without those`,
    });
  }
  const { state } = sessions[0]!;
  return {
    inventory,
    sync,
    play: appliedPlaybook(sync, inventory, path) ?? builtInPlay(sync),
    secrets: state.secrets,
  };
}

/** The work of a role that sync does not run stays as it is, and so does not follow the cluster. */
export function ownRoleWarnings({ state }: Session, { roles }: SyncState, play: Play): string[] {
  const present = new Set(state.manifest.tasks.map(({ role }) => role));
  return [...present]
    .filter((role) => roles[role] === 'own' && !play.roles.some(({ name }) => name === role))
    .map(
      (role) =>
        `the role ${role} is your own; sync leaves its work as it is, and runs it only after an apply of the inventory's playbook as it stands here`,
    );
}
