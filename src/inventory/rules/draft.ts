// The rules run even when the schema has failed, so that every problem is reported in one go.
import type { Path } from '../finding.ts';
import type { Cluster, ClusterNode, Inventory, Service, Shard } from '../schema.ts';

/** Checked data with holes where a value was missing or bad. */
export type Draft<T> = T extends (infer Item)[]
  ? (Draft<Item> | undefined)[]
  : T extends object
    ? { [Key in keyof T]?: Draft<T[Key]> }
    : T;

/** Only the first report on a path counts. */
export type Report = (path: Path, cause: string, fix: string) => void;

/** The items of a list that are not holes, each with its path. */
export function each<T>(list: (T | undefined)[] | undefined, ...path: Path): [T, Path][] {
  return (list ?? []).flatMap((item, index): [T, Path][] =>
    item === undefined ? [] : [[item, [...path, index]]],
  );
}

/** Reports each item that repeats the value of an earlier one. */
export function unique<T>(items: [T, Path][], key: keyof T & string, what: string, report: Report): void {
  const seen = new Set<unknown>();
  for (const [item, path] of items) {
    const value = item[key];
    if (value !== undefined && seen.has(value)) {
      report(
        [...path, key],
        `duplicate ${key}: two ${what} have ${String(value)}`,
        `give each its own ${key}`,
      );
    }
    seen.add(value);
  }
}

export type Narrowing = Draft<Pick<Shard, 'nodes' | 'roles'>>;

export function chosenNodes(cluster: Draft<Cluster>, { nodes, roles }: Narrowing): Draft<ClusterNode>[] {
  const names = nodes && new Set(nodes);
  return each(cluster.nodes)
    .map(([node]) => node)
    .filter(({ name, role }) => (names?.has(name) ?? true) && (!role || (roles?.includes(role) ?? true)));
}

export function hostAddresses({ nodes, bootstrap, bootstrap6 }: Draft<Cluster>): (string | undefined)[] {
  return [bootstrap, bootstrap6, ...each(nodes).flatMap(([node]) => [node.address, node.address6])];
}

/** A test of whether a service leads to a cluster's hosts, by naming the cluster or by their addresses. */
export function reachingNodes({ clusters }: Draft<Inventory>): (service: Draft<Service>) => boolean {
  const hosts = new Set(each(clusters).flatMap(([cluster]) => hostAddresses(cluster)));
  return ({ cluster, backends }) =>
    cluster !== undefined || each(backends).some(([address]) => hosts.has(address));
}
