import { examine } from '../../inventory/check.ts';
import { put } from '../../inventory/edit.ts';
import { type Finding, type Path, showPath, valueAt } from '../../inventory/finding.ts';
import type { Carp, Cluster, ClusterNode, Gateway, Service } from '../../inventory/schema.ts';

/** Undefined removes what is at the path. */
export type DraftEdit = [path: Path, value: unknown];

export type DraftNode = Partial<ClusterNode>;
export type DraftCluster = Partial<Omit<Cluster, 'nodes' | 'ingress' | 'ironic'>> & {
  ironic?: Partial<Cluster['ironic']>;
  nodes: DraftNode[];
  ingress?: Partial<Cluster['ingress']>;
};

/** The inventory as answered so far, with each value already validated. */
export interface Data {
  version?: number;
  gateways: Partial<Gateway>[];
  carp?: Partial<Carp>;
  clusters: DraftCluster[];
  services?: Partial<Service>[];
}

export class Draft {
  readonly data: Data;
  /** Every change so far, to be made again in the text of an existing file. */
  readonly history: DraftEdit[] = [];

  constructor(data: Data) {
    this.data = data;
  }

  get findings(): Finding[] {
    return examine(this.data).findings;
  }

  commit(changes: DraftEdit[]): void {
    for (const [path, value] of changes) {
      if (JSON.stringify(valueAt(this.data, path)) === JSON.stringify(value)) continue;
      put(this.data, path, structuredClone(value));
      this.history.push([path, value]);
    }
  }

  /**
   * What the inventory's rules have against some changes. What is not answered yet is no objection.
   * With `only`, nor is anything outside those paths: it waits for the review, where it can be repaired.
   */
  objection(changes: DraftEdit[], only?: Path[]): Finding | undefined {
    const trial = new Draft(structuredClone(this.data));
    trial.commit(changes);
    const under = (paths: Path[], { path }: Finding) =>
      paths.some((start) => start.every((step, index) => path[index] === step));
    const keyOf = ({ path, cause }: Finding) => `${showPath(path)} ${cause}`;
    const old = new Set(this.findings.map(keyOf));
    const changed = changes.map(([path]) => path);
    return trial.findings.find((finding) => {
      const value = valueAt(trial.data, finding.path);
      if (value === undefined || (Array.isArray(value) && value.length === 0)) return false;
      return only ? under(only, finding) : under(changed, finding) || !old.has(keyOf(finding));
    });
  }
}
