// /var/db/ocpgw: where things are, and how to read them.
import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import type { Fact } from '../openbsd/fact.ts';
import { sh } from '../openbsd/shell.ts';

export const DB = '/var/db/ocpgw';
export const MANIFEST = `${DB}/manifest.json`;
export const SECRETS = `${DB}/secrets.json`;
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

/** The time in UTC, so that ids sort by age; of the last four characters two are milliseconds, two chance. */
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
  command: sh`cd ${`${DB}/snapshots`} 2>/dev/null || exit 0
for id in *; do
	state=unknown about=
	for name in open confirmed reverting restored stuck; do [ ! -e "$id/$name" ] || state=$name; done
	[ ! -f "$id/snapshot.json" ] || read -r about <"$id/snapshot.json"
	print -r -- "$id $state $about"
done`,
  parse: ({ stdout }) =>
    [...stdout.toString().matchAll(/^(\S+) (\w+) (.*)$/gm)]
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
  command: sh`cd -P ${`${DB}/pending`} 2>/dev/null || exit 0; pwd; [ ! -e open ] || echo open`,
  parse({ stdout }) {
    const [path, open] = stdout.toString().split('\n');
    return path ? { id: path.slice(path.lastIndexOf('/') + 1), open: open === 'open' } : undefined;
  },
};

const KEEP = { change: 20, sync: 10, failed: 5 };

/** The snapshots that `current` pushes out. Those of syncs and of failed runs push out only their like. */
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
