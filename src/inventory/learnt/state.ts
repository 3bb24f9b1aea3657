// The manifest's `sync` field: what was learnt from the clusters, and what sync needs to repeat the last apply.
import * as z from 'zod';
import * as field from '../fields.ts';

/** Version 2 adds `identities`. It is written only with them, so that a release that would ignore them refuses. */
export const SYNC_VERSION = 2;

/** The object that it came from, like `Service shop/web`. It goes into messages, and never into a config file. */
const source = z.string();

export const learntNode = z.object({
  source,
  name: field.label,
  address: field.address,
  address6: field.address6.optional(),
  role: field.role,
  hostname: field.fullName.optional(),
  excluded: z.boolean(),
});

export const learntService = z.object({
  source,
  address: field.address,
  ports: z.array(z.object({ protocol: z.enum(['tcp', 'udp']), port: field.port, nodePort: field.port })),
  healthPort: field.port.optional(),
  affinity: z.boolean(),
  allowFrom: z.array(field.source).optional(),
});

/** It points at a Service's address, or else at the VIP that its router has today. */
export const learntName = z.object({
  source,
  name: field.recordName,
  address: field.address.optional(),
  shard: field.label.optional(),
});

export const learntNeighbour = z.object({ source, address: field.address });

/** A part that is missing has not been read yet. Of two entries that clash, the earlier stays. */
const learnt = z.object({
  nodes: z.array(learntNode).optional(),
  services: z.array(learntService).optional(),
  names: z.array(learntName).optional(),
  neighbours: z.array(learntNeighbour).optional(),
});

export const syncStateSchema = z.object({
  version: z.literal([1, SYNC_VERSION]),
  paused: z.boolean(),
  /** A partial apply has run with another inventory than the recorded one. */
  mixed: z.boolean(),
  /** The roles that were applied: a built-in one with the text of its overridden templates, or the user's own. */
  roles: z.record(z.string(), z.union([z.literal('own'), z.record(z.string(), z.string())])),
  clusters: z.record(z.string(), learnt),
  /** By a cluster's domain, the UIDs that its API is known by. */
  identities: z.record(z.string(), z.array(z.string())).optional(),
});

export type SyncState = z.output<typeof syncStateSchema>;
export type Learnt = z.output<typeof learnt>;
export type LearntNode = z.output<typeof learntNode>;
export type LearntService = z.output<typeof learntService>;
export type LearntName = z.output<typeof learntName>;

export const emptyState: SyncState = {
  version: 1,
  paused: false,
  mixed: false,
  roles: {},
  clusters: {},
};

export function withIdentities(state: SyncState, identities: SyncState['identities'] = {}): SyncState {
  if (Object.keys(identities).length > 0) return { ...state, version: SYNC_VERSION, identities };
  return { ...state, version: 1, identities: undefined };
}

/** A cluster may be named "constructor". */
export function learntFrom(clusters: SyncState['clusters'], name: string): Learnt {
  return Object.hasOwn(clusters, name) ? clusters[name]! : {};
}
