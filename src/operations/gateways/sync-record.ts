// What each gateway's manifest has of sync's state.
import * as z from 'zod';
import { Session } from '../../engine/plan/session.ts';
import { MANIFEST } from '../../engine/plan/store.ts';
import { valueAt } from '../../inventory/finding.ts';
import {
  emptyState,
  SYNC_VERSION,
  type SyncState,
  syncStateSchema,
  withIdentities,
} from '../../inventory/learnt/state.ts';
import { Refusal } from '../../lib/errors.ts';

export function parseState(gateway: string, data: unknown): SyncState | undefined {
  if (data === undefined) return undefined;
  const parsed = syncStateSchema.safeParse(data);
  if (parsed.success) return parsed.data;
  const place = `${gateway}:${MANIFEST}`;
  if (Number(valueAt(data, ['version'])) > SYNC_VERSION)
    throw new Refusal({ place, cause: 'was written by a later release', fix: 'upgrade ocpgw-provision' });
  throw new Refusal({
    place,
    cause: 'its record of what sync has learnt is damaged',
    detail: z.prettifyError(parsed.error),
    fix: 'remove its "sync" field, and run apply and then sync',
  });
}

export function syncStateOf({ gateway, state }: Session): SyncState | undefined {
  return parseState(gateway, state.manifest.sync);
}

/** The two gateways differ after a run with --limit. This is the newer state, paused if either is paused. */
export function sharedState(sessions: Session[]): SyncState | undefined {
  const lastRun = ({ state }: Session) => state.manifest.history.at(-1) ?? '';
  const states = sessions
    .toSorted((a, b) => lastRun(b).localeCompare(lastRun(a)))
    .flatMap((session) => syncStateOf(session) ?? []);
  return states[0] && { ...states[0], paused: states.some(({ paused }) => paused) };
}

/** The `sync` field for a manifest that a rollback puts back. Sync would otherwise redo the change at once. */
export function pausedState(session: Session, earlier: unknown): SyncState | undefined {
  const current = syncStateOf(session);
  const state = parseState(session.gateway, earlier) ?? (current && emptyState);
  // The clusters' identities stay pinned through a rollback.
  return state && withIdentities({ ...state, paused: true }, (current ?? state).identities);
}
