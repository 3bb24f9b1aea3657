// What a feature is told about a plan, so that it can say in a sentence what the plan means.
import type { Task } from '../engine/modules/task.ts';
import type { Effect } from '../engine/plan/effect.ts';
import type { PlannedChange } from '../engine/plan/plan.ts';
import type { Topology } from '../inventory/topology/types.ts';
import type { Opening } from './feature.ts';

/** A gateway before a plan, or after it. The topology is empty if nothing is applied. */
export interface Side {
  topology: Topology;
  /** Those of all features. */
  openings: Opening[];
  /** The release that rendered the tasks. */
  release: string | undefined;
  tasks: Task[];
}

export interface Transition {
  before: Side;
  after: Side;
  /** The steps of the feature's own role. A feature is asked only if there is at least one. */
  steps: (PlannedChange & { task: Task; removal: boolean })[];
}

export const serviceEffect = (text: string): Effect => ({ topic: 'service', text });
export const accessEffect = (text: string): Effect => ({ topic: 'access', text });

/** The items of `these` that `those` lack. */
export function lacking<T>(these: T[], those: T[], key: (item: T) => string = String): T[] {
  const known = new Set(those.map(key));
  return these.filter((item) => !known.has(key(item)));
}

export function indexBy<T>(items: T[], key: (item: T) => string): Map<string, [T, ...T[]]> {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    if (!groups.get(key(item))?.push(item)) groups.set(key(item), [item]);
  }
  return groups;
}

export const groupBy = <T>(items: T[], key: (item: T) => string) => [...indexBy(items, key).values()];

/** "a, b and c". Names beyond the first `most` are only counted. */
export function listOf(names: string[], most = 6): string {
  const all = [...new Set(names)];
  const shown = all.length > most + 1 ? [...all.slice(0, most), `${all.length - most} more`] : all;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : shown.join('');
}

/** The names with the verb that agrees with them: "a joins", or "a and b join". */
export function subject(names: string[], one: string, many: string, most?: number): string {
  return `${listOf(names, most)} ${new Set(names).size === 1 ? one : many}`;
}

/** What people call a pool. The pools of one name differ in their port or address family. */
export function poolTitle({ kind, name, cluster, site }: Topology['pools'][number]): string {
  if (site) return `site ${site.name}`;
  const owner = name.replace(/-[^-]*$/, '');
  if (kind === 'api') return `${cluster} API`;
  if (kind === 'machine-config') return `${cluster} machine config`;
  return kind === 'service' ? `service ${owner}` : `${owner} ${kind}`;
}

/** "ocp API (192.0.2.70 port 6443)" for each title, with its ports together. */
export function endpoints(all: { title: string; address?: string | undefined; port: number }[]): string[] {
  return groupBy(all, ({ title }) => title).map((same) => {
    const places = groupBy(same, ({ address = '' }) => address).map((ports) => {
      const numbers = [...new Set(ports.map(({ port }) => port))];
      return [ports[0].address, numbers.length > 1 ? 'ports' : 'port', numbers.join(', ')].join(' ').trim();
    });
    return `${same[0].title} (${places.join('; ')})`;
  });
}
