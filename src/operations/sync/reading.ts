// Everything that sync needs of one cluster, or nothing: a list that fails half way is thrown away with the rest.
import type { Sync } from '../../inventory/schema.ts';
import { messageOf, Refusal } from '../../lib/errors.ts';
import { type Api, ApiError } from './api.ts';
import { type Kind, KINDS, type ObjectOf, readObject } from './objects.ts';

export type Skip = (source: string, why: string) => void;

export interface Listing<K extends Kind = Kind> {
  api: Api;
  kind: K;
  selector: string | undefined;
  version: string;
  /** By source. */
  objects: Map<string, ObjectOf<K>>;
}

const FIXES: Record<number, string> = {
  400: 'check the selectors under "sync"',
  401: 'renew the credentials in the kubeconfig',
  403: 'run "oc apply -f" on inventory/sync-rbac.yaml, and use its service account',
};

export function apiRefusal(api: Api, what: string, error: unknown): Refusal {
  const fix = (error instanceof ApiError && FIXES[error.status]) || undefined;
  const cause = `cannot ${what}: ${messageOf(error) || (error as { code?: string }).code}`;
  return new Refusal({
    place: api.server,
    cause,
    fix: fix ?? 'see that the API answers; nothing was removed',
  });
}

/** Undefined if the cluster has no Routes: it is not OpenShift, or its API is still starting. */
async function list<K extends Kind>(api: Api, kind: K, selector: string | undefined, skip: Skip) {
  const objects = new Map<string, ObjectOf<K>>();
  try {
    const version = await api.list(KINDS[kind].path, { labelSelector: selector }, (raw) => {
      const { source, object, fault } = readObject(kind, raw);
      if (object) objects.set(source, object);
      if (fault) skip(source, fault);
    });
    return { api, kind, selector, version, objects };
  } catch (error) {
    if (kind === 'Route' && error instanceof ApiError && error.status === 404) return undefined;
    throw apiRefusal(api, `list ${KINDS[kind].path}`, error);
  }
}

const byAge = ({ metadata: a, source }: ObjectOf<Kind>, other: ObjectOf<Kind>) =>
  `${a.creationTimestamp} ${source}` < `${other.metadata.creationTimestamp} ${other.source}` ? -1 : 1;

/** `Promise.all` for promises that have names. */
async function allByName<T extends Record<string, Promise<unknown>>>(promises: T) {
  const entries = Object.entries(promises).map(async ([name, promise]) => [name, await promise]);
  return Object.fromEntries(await Promise.all(entries)) as { [Name in keyof T]: Awaited<T[Name]> };
}

/** Each list is oldest first, and undefined where its part of sync is off. */
export async function readCluster(api: Api, { nodes, services, dns, front, bgp }: Sync, skip: Skip) {
  const lists = new Map<string, Promise<Listing | undefined>>();
  async function read<K extends Kind>(kind: K, part: { selector?: string | undefined } | undefined) {
    if (!part) return undefined;
    const key = `${kind} ${part.selector ?? ''}`;
    if (!lists.has(key)) lists.set(key, list<Kind>(api, kind, part.selector, skip));
    const listing = await lists.get(key);
    return listing && ([...listing.objects.values()].sort(byAge) as ObjectOf<K>[]);
  }

  const objects = await allByName({
    members: read('Node', nodes),
    speakers: read('Node', bgp),
    chosenServices: read('Service', services),
    // A Service that has left the selection still has our address in its status.
    allServices: read('Service', services && {}),
    namedServices: read('Service', dns),
    ingresses: read('Ingress', dns),
    routes: read('Route', dns),
    frontIngresses: read('Ingress', front),
    frontRoutes: read('Route', front),
  });
  const listings = (await Promise.all(lists.values())).flatMap((listing) => listing ?? []);
  return { ...objects, listings };
}

export type Reading = Awaited<ReturnType<typeof readCluster>>;
