import type { Change } from '../modules/module.ts';

/** A check of a staged file by the gateway's own parser. */
export interface Validation {
  path: string;
  script: string;
  /** The files that the validator may read, as they will be installed. */
  files: { path: string; content: Buffer }[];
  /** The files that the run removes, which the validator must not find. */
  removed: string[];
}

export interface Step<Kind = Change> {
  title: string;
  change: Kind;
  /** Set for a handler's step or a check, for which the restore has nothing to undo. */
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
  /** The gateway restores its snapshot if no new connection reaches it for this long. */
  seconds: number;
  /** No extension takes the run past this. */
  limit: number;
}

/** `untouched` means that the run ended before its first change, and `stuck` that its restore failed. */
export type Outcome = 'confirmed' | 'restored' | 'untouched' | 'stuck' | 'unknown';
