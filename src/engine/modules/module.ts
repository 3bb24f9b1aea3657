import type * as z from 'zod';
import type { Accounts } from '../../openbsd/accounts.ts';
import type { Fact, Facts } from '../../openbsd/fact.ts';
import { type Attributes, fileState, type FileState, sameFile } from '../../openbsd/files.ts';
import type { Interface } from '../../openbsd/ifconfig.ts';
import type { Package } from '../../openbsd/packages.ts';

export interface FileChange {
  path: string;
  before: FileState | undefined;
  after: FileState | undefined;
  /** Holds a secret before or after, so its contents are never shown. */
  secret?: boolean;
  /**
   * Set if the file is the owner's, and only our part of it changes. `left` is what stays in a block's place.
   * `added` and `removed` are the digests of single lines, which have no markers.
   */
  shared?: { left?: string; added?: string[]; removed?: string[] } | undefined;
}

/** What a step's script leaves on the gateway, for the tasks after it to plan on. */
export interface Aftermath {
  /** All of them, as they are after the step. */
  accounts?: Accounts;
  files?: FileState[];
  directories?: Record<string, Attributes>;
  installs?: Package;
  /** The names of packages. */
  deletes?: string[];
}

/** One step of a transaction. Its undo must be safe to run whether or not the step did. */
export interface Change {
  summary: string;
  /** A file to install or remove. The snapshot is its undo. */
  file?: FileChange;
  run?: string;
  undo?: string;
  /** What a restore runs in place of `run`, when it runs a handler again. */
  replay?: string;
  /** A file that `run` edits by itself. The snapshot is its undo. */
  edits?: string;
  irreversible?: boolean;
  /** What its undo cannot give back. The plan warns of that. */
  caveat?: string | undefined;
  leaves?: Aftermath | undefined;
  /** The file that this step validates in place, because it could not be validated while staged. */
  validates?: string;
  /** What must still be as the plan saw it when the lock is taken, by the file that it is about. */
  assumes?: { path: string; fact: Fact<unknown> }[];
  /** Throws a Refusal if the step would do harm. The facts of `assumes` are read first, if the plan did not need them. */
  vet?: (() => void) | undefined;
  /** The daemon that this step starts, stops or restarts, or whose setting it changes. */
  service?: { name: string; action: string };
  /** On a pair: before the other changes of either gateway, or after those of both. */
  stage?: 'first' | 'last';
  /** Replaces the undo of a `first` step when the peer may have kept the run. */
  undoAlone?: string;
  /** Seconds that the step spends waiting, at most, beyond what any step is given. */
  waits?: number;
}

export interface Peer {
  /** Whether this gateway is the one that does not serve, and so is changed first. */
  standby: boolean;
  interfaces: Interface[];
}

/** A gateway as a module sees it. */
export interface ModuleContext {
  name: string;
  facts: Facts;
  /** What the tasks before this one will change. */
  earlier: Change[];
  secrets: Record<string, string>;
  /** The values that the gateway's files were last written with. */
  storedSecrets?: Record<string, string> | undefined;
  /** The addresses that we hold there, or will. */
  addresses: string[];
  /** Absent for one gateway, and for one of a pair under --limit. */
  peer?: Peer | undefined;
  forcePf?: boolean | undefined;
  /** What the manifest has for the resource that is being applied. */
  recorded?: { params: unknown; origin?: unknown } | undefined;
}

/** One type of task. All of it is pure. `Origin` is what was there before we came, as the manifest keeps it. */
export interface Module<Params, Origin = undefined> {
  /** In Markdown, for docs/modules.md. */
  description: string;
  params: z.ZodType<Params>;
  facts(params: Params): Fact<unknown>[];
  /** Facts that can only be named once the first are known. `origin` is set for a task that is being removed. */
  furtherFacts?(
    params: Params,
    known: { facts: Facts; tasks: { module: string; params: unknown }[]; origin?: Origin | undefined },
  ): Fact<unknown>[];
  apply(params: Params, context: ModuleContext): Change[];
  /** Set if it may be a handler. Otherwise it is only a task. */
  handler?: 'only' | 'too';
  /** What it does as a handler. Most simply apply when notified. */
  handle?(params: Params, context: ModuleContext, notified: boolean): Change[];
  /** Whether this handler puts the change into effect, so that it notifies no other. `recorded` is the file as last applied. */
  absorbs?(params: Params, change: FileChange, recorded: string | undefined): boolean;
  /** Present if the task leaves something behind that the manifest must track. */
  resource?: {
    id(params: Params): string;
    origin(params: Params, context: ModuleContext): Origin;
    /** Set if `origin` is asked again on every run, and takes what is recorded into account. */
    revisesOrigin?: boolean;
    /** With `keep`, the owner has come to rely on it. */
    remove(params: Params, context: ModuleContext, origin: Origin, keep: boolean): Change[];
    /**
     * Things that only one resource can hold at a time. A resource that gives one up is removed before another
     * claims it.
     */
    claims?(params: Params): string[];
    /** The parameters to record, if some hold for this run only. */
    lasting?(params: Params): Params;
  };
}

/** A file as it will be once the earlier changes are made. */
export function plannedFile(context: ModuleContext, path: string): FileState | undefined {
  for (const { file, leaves } of context.earlier.toReversed()) {
    if (file?.path === path) return file.after;
    const made = leaves?.files?.find(({ target }) => target === path);
    if (made) return made;
  }
  const found = context.facts.get(fileState(path));
  // The number of an account that is gone gets its name back when the run makes that account again.
  const accounts = context.earlier.findLast(({ leaves }) => leaves?.accounts)?.leaves?.accounts;
  if (!found || !accounts) return found;
  const owner = accounts.users.find(({ uid }) => String(uid) === found.owner)?.name ?? found.owner;
  const group = accounts.groups.find(({ gid }) => String(gid) === found.group)?.name ?? found.group;
  return { ...found, owner, group };
}

/** For finding what an earlier run wrote: its secrets may have changed since, or left the inventory. */
export function asApplied(context: ModuleContext): ModuleContext {
  return { ...context, secrets: { ...context.secrets, ...context.storedSecrets } };
}

export function changeFile(
  context: ModuleContext,
  path: string,
  after: FileState | undefined,
  secret = false,
  shared?: FileChange['shared'],
): Change[] {
  const before = plannedFile(context, path);
  if (sameFile(before, after)) return [];
  const verb = !before ? 'create' : !after ? 'remove' : 'update';
  return [{ summary: `${verb} ${path}`, file: { path, before, after, secret, shared } }];
}
