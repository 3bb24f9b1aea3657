import type { Path } from '../../inventory/finding.ts';
import type { Interface } from '../../openbsd/ifconfig.ts';
import type { Draft, DraftCluster } from './draft.ts';
import type { Survey } from './survey.ts';

export type Shape = 'compact' | 'workers' | 'single';

/** One answer: asked in its turn, and again from the review. */
export interface Step {
  section: string;
  /** Unique among the steps. */
  label: string;
  /** Undefined until there is one. */
  answer: string | undefined;
  /** Asked only from the review. */
  quiet?: boolean;
  ask(): Promise<void>;
}

export class WizardSession {
  /** The inventory's file. */
  readonly path: string;
  readonly draft: Draft;
  /** By the gateway's index: missing until tried, and null when out of reach. */
  readonly surveys = new Map<number, Survey | null>();
  /** Which cluster the questions are about. */
  clusterIndex = 0;
  /** Only steers the first round of questions. */
  shape: Shape | undefined;

  constructor(path: string, draft: Draft) {
    this.path = path;
    this.draft = draft;
  }

  get cluster(): DraftCluster {
    return this.draft.data.clusters[this.clusterIndex]!;
  }

  /** Those of all gateways that were reached. */
  get interfaces(): Interface[] {
    return [...this.surveys.values()].flatMap((survey) => survey?.interfaces ?? []);
  }

  inCluster(...path: Path): Path {
    return ['clusters', this.clusterIndex, ...path];
  }

  forget(gateway: number): void {
    this.surveys.get(gateway)?.connection.close();
    this.surveys.delete(gateway);
  }

  close(): void {
    for (const gateway of this.surveys.keys()) this.forget(gateway);
  }
}
