import type { Change } from '../modules/module.ts';

/** A check of a staged file by the gateway's own parser. */
export interface Validation {
  path: string;
  script: string;
  /** What it may read, as it will be installed. */
  files: { path: string; content: Buffer }[];
  /** What the run removes, and so it must not find. */
  removed: string[];
}

export interface Step<Kind = Change> {
  title: string;
  change: Kind;
  /** A handler's step, or a check: the restore has nothing to undo for it. */
  passive: boolean;
}

/** A handler that a restore runs again, if the run got as far as step `from`. */
export interface Replay {
  title: string;
  script: string;
  from: number;
}

/** All that one run does to one gateway. Steps are numbered from 1. */
export interface Work {
  steps: Step[];
  replays: Replay[];
  validations: Validation[];
  /** How many of the first steps a reboot's restore depends on. They are undone last. */
  prelude: number;
}

export interface Timer {
  /** Without word over a new connection for this long, the gateway restores its snapshot. */
  seconds: number;
  /** No extension takes the run past this. */
  limit: number;
}

/** `untouched`: it never came to change anything. `stuck`: the restore failed. */
export type Outcome = 'confirmed' | 'restored' | 'untouched' | 'stuck' | 'unknown';
