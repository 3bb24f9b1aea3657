// What an apply does with sync's part of the manifest.
import { emptyState, type SyncState, withIdentities } from '../../inventory/learnt/state.ts';
import type { Inventory } from '../../inventory/schema.ts';
import { domainOf } from '../../inventory/topology/hosts.ts';
import { digestOfPlay, type Play } from './play.ts';

interface Apply {
  /** The inventory that the manifest will hold, and whether this run follows that one. */
  recorded: Inventory;
  followsRecorded: boolean;
  play: Play;
  /** What the merge kept. */
  clusters: SyncState['clusters'];
}

/** Sync may run the inventory's playbook again, until a part of another one, or of an edited one, is applied. */
function playbookAfter({ playbook: before }: SyncState, { play, recorded }: Apply): string | undefined {
  if (!recorded.playbook) return undefined;
  // Sync's own play of the built-in roles leaves `ofInventory` unset, and changes nothing here.
  if (!play.ofInventory) return play.ofInventory === false ? undefined : before;
  const digest = digestOfPlay(play);
  return !play.tags || digest === before ? digest : undefined;
}

export function stateAfter(state: SyncState | undefined, apply: Apply): SyncState | undefined {
  const { roles, tags, partial } = apply.play;
  if (!apply.recorded.clusters.some(({ sync }) => sync)) return undefined;
  const before = state ?? emptyState;
  const ran = roles.filter(
    ({ name, definitions }) =>
      !tags || [name, ...definitions.flatMap((task) => task.tags)].some((tag) => tags.includes(tag)),
  );
  const applied = ran.map(
    ({ name, builtIn, templates }) => [name, builtIn ? templates.overridden : 'own'] as const,
  );
  const domains = apply.recorded.clusters.map(domainOf);
  const pins = Object.entries(before.identities ?? {}).filter(([domain]) => domains.includes(domain));
  // The roles that a partial run leaves out still serve all that was learnt.
  const clusters = partial ? before.clusters : apply.clusters;
  return {
    ...withIdentities({ ...before, clusters }, Object.fromEntries(pins)),
    playbook: playbookAfter(before, apply),
    mixed: partial && (before.mixed || !apply.followsRecorded),
    roles: { ...before.roles, ...Object.fromEntries(applied) },
  };
}
