// An inventory and what was learnt, made into the inventory that the gateways serve.
// What does not pass the inventory's own rules is left out, and the rest goes on.
import { Refusal } from '../../lib/errors.ts';
import { examine } from '../check.ts';
import type { Cluster, Inventory } from '../schema.ts';
import { present } from '../topology/hosts.ts';
import { buildTopology } from '../topology/topology.ts';
import { hostLimits, withHosts } from './front.ts';
import { nameLimits, neighbourLimits, REDUNDANT, serviceLimits } from './limits.ts';
import { overlay } from './overlay.ts';
import { type Learnt, learntFrom, type SyncState } from './state.ts';

/** Why a gateway, as its owner has it, cannot serve this inventory; or nothing. */
export type Objection = (inventory: Inventory) => string | undefined;

export interface Merged {
  inventory: Inventory;
  /** What is in it. */
  clusters: SyncState['clusters'];
  warnings: string[];
}

function faultOf(inventory: Inventory, objection?: Objection): string | undefined {
  const [finding] = examine(inventory).findings;
  if (finding) return finding.cause;
  try {
    buildTopology(inventory, inventory.gateways[0]!.name);
    return objection?.(inventory);
  } catch (error) {
    if (error instanceof Refusal) return error.problems[0]?.cause;
    throw error;
  }
}

/** Takes the items in order, as far as they pass. All at once is the usual case; else it halves them. */
function admit<T>(
  items: T[],
  fault: (items: T[]) => string | undefined,
  skip: (item: T, why: string) => void,
) {
  const kept: T[] = [];
  function offer(some: T[]): void {
    const why = some.length > 0 ? fault([...kept, ...some]) : undefined;
    if (why === undefined) kept.push(...some);
    else if (some.length === 1) skip(some[0]!, why);
    else for (const half of [some.slice(0, some.length / 2), some.slice(some.length / 2)]) offer(half);
  }
  offer(items);
  return kept;
}

function sift(
  inventory: Inventory,
  cluster: Cluster,
  learnt: Learnt,
  warnings: string[],
  objection?: Objection,
) {
  const kept: Learnt = {};
  function take<Part extends keyof Learnt>(
    part: Part,
    limits?: (item: NonNullable<Learnt[Part]>[number]) => string | typeof REDUNDANT | undefined,
  ) {
    const skip = ({ source }: { source: string }, why: string) =>
      void warnings.push(`${cluster.name}: skipping ${source}: ${why}`);
    const items: NonNullable<Learnt[Part]>[number][] | undefined = learnt[part];
    const allowed = items?.filter((item) => {
      const why = limits?.(item);
      if (typeof why === 'string') skip(item, why);
      return why === undefined;
    });
    const fault = (some: unknown[]) =>
      faultOf(overlay(inventory, cluster, { ...kept, [part]: some }), objection);
    if (allowed) kept[part] = admit(allowed, fault, skip) as Learnt[Part];
  }

  const { nodes, services, front, dns, bgp } = cluster.sync ?? {};
  if (nodes) take('nodes');
  if (services) take('services', serviceLimits(inventory, present(services.range, services.range6)));
  if (front) take('hosts', hostLimits(inventory, cluster));
  if (dns) {
    const limits = nameLimits(withHosts(inventory, cluster.name, kept.hosts), cluster, kept.services ?? []);
    // A published name has its record already, which leads to the front address.
    const published = new Set(kept.hosts?.map(({ name }) => name));
    take('names', (entry) => (published.has(entry.name) ? REDUNDANT : limits(entry)));
  }
  if (bgp) take('neighbours', neighbourLimits(cluster, inventory));
  return kept;
}

/** Last, as no inventory can say this, and its rules would not let it pass. */
function withNeighbours(cluster: Cluster, { neighbours }: Learnt): Cluster {
  if (!cluster.sync?.bgp || !neighbours) return cluster;
  const bgp = { ...cluster.sync.bgp, neighbours: neighbours.map(({ address }) => address) };
  return { ...cluster, sync: { ...cluster.sync, bgp } };
}

/** What belongs to a cluster or a part of sync that `base` no longer has is dropped without a word. */
export function merge(base: Inventory, learnt: SyncState['clusters'], objection?: Objection): Merged {
  const clusters: SyncState['clusters'] = {};
  const warnings: string[] = [];
  let inventory = base;
  for (const cluster of base.clusters.filter(({ sync }) => sync)) {
    const kept = sift(inventory, cluster, learntFrom(learnt, cluster.name), warnings, objection);
    if (Object.keys(kept).length === 0) continue;
    clusters[cluster.name] = kept;
    inventory = overlay(inventory, cluster, kept);
  }
  const all = inventory.clusters.map((cluster) =>
    withNeighbours(cluster, learntFrom(clusters, cluster.name)),
  );
  return { inventory: { ...inventory, clusters: all }, clusters, warnings };
}
