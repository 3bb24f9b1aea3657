// The manifest's `sync` field: what was learnt from the clusters, and what sync needs to repeat the last apply.
import * as z from 'zod';
import * as field from '../fields.ts';

/**
 * Version 2 adds `identities`, and version 3 `hosts`. Each is written only with its field, so that a release that
 * would ignore the field refuses the record.
 */
export const SYNC_VERSION = 3;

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

/** A name on the front address. `needsTls` is set if its routers do not serve it over plain HTTP. */
export const learntHost = z.object({
  source,
  name: field.recordName,
  shard: field.label.optional(),
  needsTls: z.boolean(),
});

export const learntNeighbour = z.object({ source, address: field.address });

/** A part that is missing has not been read yet. Of two entries that clash, the earlier stays. */
const learnt = z.object({
  nodes: z.array(learntNode).optional(),
  services: z.array(learntService).optional(),
  names: z.array(learntName).optional(),
  hosts: z.array(learntHost).optional(),
  neighbours: z.array(learntNeighbour).optional(),
});

export const syncStateSchema = z.object({
  version: z.literal([1, 2, SYNC_VERSION]),
  paused: z.boolean(),
  /** A partial apply has run with another inventory than the recorded one. */
  mixed: z.boolean(),
  /** The roles that were applied: a built-in one with the text of its overridden templates, or the user's own. */
  roles: z.record(z.string(), z.union([z.literal('own'), z.record(z.string(), z.string())])),
  /** The digest of the roles of the inventory's playbook, while the gateway has them as they were then. */
  playbook: z.string().optional(),
  clusters: z.record(z.string(), learnt),
  /** By a cluster's domain, the UIDs that its API is known by. */
  identities: z.record(z.string(), z.array(z.string())).optional(),
});

export type SyncState = z.output<typeof syncStateSchema>;
export type Learnt = z.output<typeof learnt>;
export type LearntNode = z.output<typeof learntNode>;
export type LearntService = z.output<typeof learntService>;
export type LearntHost = z.output<typeof learntHost>;
export type LearntName = z.output<typeof learntName>;

export const emptyState: SyncState = {
  version: 1,
  paused: false,
  mixed: false,
  roles: {},
  clusters: {},
};

export function withIdentities(state: SyncState, identities: SyncState['identities'] = {}): SyncState {
  const isPinned = Object.keys(identities).length > 0;
  const version = Object.values(state.clusters).some(({ hosts }) => hosts) ? 3 : isPinned ? 2 : 1;
  return { ...state, version, identities: isPinned ? identities : undefined };
}

/** A cluster may be named "constructor". */
export function learntFrom(clusters: SyncState['clusters'], name: string): Learnt {
  return Object.hasOwn(clusters, name) ? clusters[name]! : {};
}
