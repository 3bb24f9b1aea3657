// What an apply does with sync's part of the manifest.
import { emptyState, type SyncState, withIdentities } from '../../inventory/learnt/state.ts';
import type { Inventory } from '../../inventory/schema.ts';
import { domainOf } from '../../inventory/topology/hosts.ts';
import type { Play } from './play.ts';

interface Apply {
  /** The inventory that the manifest will hold, and whether this run follows that one. */
  recorded: Inventory;
  followsRecorded: boolean;
  play: Play;
  /** What the merge kept. */
  clusters: SyncState['clusters'];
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
  // A partial run removes nothing.
  const clusters = partial ? before.clusters : apply.clusters;
  return {
    ...withIdentities({ ...before, clusters }, Object.fromEntries(pins)),
    mixed: partial && (before.mixed || !apply.followsRecorded),
    roles: { ...before.roles, ...Object.fromEntries(applied) },
  };
}
