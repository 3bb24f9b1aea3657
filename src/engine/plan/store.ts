// /var/db/ocpgw: where things are, and how to read them.
import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { Refusal } from '../../lib/errors.ts';
import type { Fact } from '../../openbsd/fact.ts';
import { sh } from '../../openbsd/shell.ts';
import { stdoutOf } from '../../openbsd/unreadable.ts';

export const DB = '/var/db/ocpgw';
export const MANIFEST = `${DB}/manifest.json`;
export const SECRETS = `${DB}/secrets.json`;
/** In a snapshot: the manifest as its run wrote it, for the day that the real one is lost. */
export const MANIFEST_COPY = 'manifest.json';
/** In a snapshot: the plan as the operator saw it. */
export const PLAN_COPY = 'plan.json';
export const SNAPSHOT_VERSION = 1;
export const RUN_ID = /^\d{8}-\d{6}-\w{4}$/;

export const snapshotDirectory = (id: string) => `${DB}/snapshots/${id}`;

/** The name of a file's copy in a snapshot: /etc/pf.conf is files/etc+pf.conf. */
export const copyName = (path: string) =>
  path
    .slice(1)
    .replace(/[^\w.-]/gu, (character) =>
      character === '/' ? '+' : `%${Buffer.from(character).toString('hex')}`,
    );

/** An id starts with the time in UTC, so ids sort by age. It ends in the milliseconds and a random byte. */
export function newRunId(now: Date): string {
  const time = now.toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  return `${time}-${now.getMilliseconds().toString(36).padStart(2, '0')}${randomBytes(1).toString('hex')}`;
}

const description = z.object({
  version: z.number(),
  command: z.string(),
  who: z.string(),
  when: z.string(),
  summary: z.string(),
  /** The version of the tool that made the run. 0.1.0 did not record it. */
  release: z.string().optional(),
  /** The person or the job behind the run, where `who` is only a login. 0.1.0 did not record it. */
  operator: z.string().optional(),
  /** The git commit of the inventory, and whether there were edits on top of it. */
  commit: z.string().optional(),
  dirty: z.boolean().optional(),
  /** The operator who made the saved plan that the run applied. */
  plannedBy: z.string().optional(),
  /** The run rebuilt a lost manifest, so the snapshot has none to go back to. */
  rebuilt: z.boolean().optional(),
});
export type Description = z.infer<typeof description>;

export interface Snapshot extends Partial<Description> {
  id: string;
  /** open, confirmed, reverting, restored or stuck. */
  state: string;
}

function readDescription(json: string): Description | undefined {
  try {
    return description.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

/** Oldest first. */
export const snapshots: Fact<Snapshot[]> = {
  command: sh`[ -e ${DB}/snapshots ] || exit 0
cd ${DB}/snapshots || exit
for id in *; do
	state=unknown about=
	for name in open confirmed reverting restored stuck; do [ ! -e "$id/$name" ] || state=$name; done
	[ ! -f "$id/snapshot.json" ] || read -r about <"$id/snapshot.json"
	print -r -- "$id $state $about"
done`,
  parse: (output) =>
    [...stdoutOf('the snapshots', `ls ${DB}/snapshots/`, output).matchAll(/^(\S+) (\w+) (.*)$/gm)]
      .map(([, id = '', state = '', json = '']) => ({ id, state, ...readDescription(json) }))
      .filter(({ id }) => RUN_ID.test(id)),
};

export function intact(id: string): Fact<boolean> {
  return {
    command: sh`cd ${snapshotDirectory(id)} && sha256 $(cut -d ' ' -f 2 SHA256 | tr -d '()') | cmp -s - SHA256`,
    parse: ({ status }) => status === 0,
  };
}

/** A run that has armed its timer and has no outcome yet; `open` if nothing has been decided. */
export const pendingRun: Fact<{ id: string; open: boolean } | undefined> = {
  command: sh`absent() { [ ! -L ${DB}/pending ] && [ ! -e ${DB}/pending ]; }
! absent || exit 0
cd -P ${DB}/pending || { absent; exit; }
pwd; [ ! -e open ] || echo open`,
  parse(output) {
    if (output.status !== 0) {
      throw new Refusal({
        place: `${DB}/pending`,
        cause: 'leads to no snapshot, so a run that did not end cannot be restored',
        fix: 'remove it, and run "ocpgw-provision apply" to go on from the gateway as it is',
      });
    }
    const [path, open] = output.stdout.toString().split('\n');
    return path ? { id: path.slice(path.lastIndexOf('/') + 1), open: open === 'open' } : undefined;
  },
};

/** If the last run was restored and a file of the owner's had to go back whole, what its restore said. */
export const replacedEdits: Fact<string[]> = {
  command: sh`last=; for last in ${DB}/snapshots/*; do :; done
for mark in "$last"/replaced.*; do [ ! -e "$mark" ] || { sh "$last/transaction.sh" edits; break; }; done`,
  parse: ({ stdout }) => stdout.toString().match(/.+/g) ?? [],
};

const KEEP = { change: 20, sync: 10, failed: 5 };

/** The snapshots to prune once `current` is added. Changes, syncs and failed runs each have their own quota. */
export function outdated(all: Snapshot[], current: Snapshot): string[] {
  const kind = ({ state, command }: Snapshot) =>
    state !== 'confirmed' ? 'failed' : command === 'sync' ? 'sync' : 'change';
  const ordered = [...all.filter(({ id }) => id !== current.id), current];
  return Object.entries(KEEP).flatMap(([name, count]) =>
    ordered
      .filter((snapshot) => kind(snapshot) === name)
      .slice(0, -count)
      .map(({ id }) => id),
  );
}
