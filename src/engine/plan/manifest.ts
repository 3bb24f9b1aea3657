// What the tool owns on a gateway. docs/recovery.md describes the format.
import * as z from 'zod';
import { messageOf, Refusal } from '../../lib/errors.ts';
import type { Facts } from '../../openbsd/fact.ts';
import { fileState, type FileState } from '../../openbsd/files.ts';
import { moduleOf, modules } from '../modules/index.ts';
import type { Change } from '../modules/module.ts';
import type { Task } from '../modules/task.ts';
import { type Edit, editSchema } from './edit.ts';
import { MANIFEST, SECRETS } from './store.ts';

const MANIFEST_VERSION = 3;

export interface Manifest {
  /** The version of the tool that rendered the tasks. */
  release?: string | undefined;
  /** The runs that made it and have not been undone, oldest first. */
  history: string[];
  /** As last applied. It names its secrets, and does not hold them. */
  inventory?: unknown;
  /** The roles of the inventory's playbook. One that leaves it is undone, unlike one that --playbook brought. */
  playbookRoles?: string[] | undefined;
  /** What `sync` has learnt from the clusters. */
  sync?: unknown;
  /** Who changed which field of the inventory, oldest first. */
  edits?: Edit[] | undefined;
  tasks: Task[];
}

export type Secrets = Record<string, string>;

export const emptyManifest: Manifest = { history: [], tasks: [] };

const versioned = z.looseObject({ version: z.int() });

const manifestSchema = z.object({
  release: z.string().optional(),
  history: z.array(z.string()),
  inventory: z.unknown().optional(),
  playbookRoles: z.array(z.string()).optional(),
  sync: z.unknown().optional(),
  edits: z.array(editSchema).optional(),
  tasks: z.array(
    z
      .object({
        role: z.string(),
        name: z.string(),
        module: z.string().refine((name) => Object.hasOwn(modules, name)),
        params: z.record(z.string(), z.unknown()),
        handler: z.boolean(),
        notify: z.array(z.string()),
        tags: z.array(z.string()),
        keepIf: z.string().optional(),
        warn: z.string().optional(),
        builtIn: z.boolean().optional(),
        origin: z.unknown().optional(),
        reliedOn: z.boolean().optional(),
      })
      // Parameters become paths and commands that run as root, so they pass the same checks as when they were written.
      .transform((task, context) => {
        const { data: params, error } = moduleOf(task).params.safeParse(task.params);
        for (const { path, message } of error?.issues ?? [])
          context.addIssue({ code: 'custom', path: ['params', ...path], message });
        return { ...task, params };
      }),
  ),
});

/** Version 1 recorded neither the release, of which there was only one, nor which tasks were built in. */
function fromVersion1(manifest: Manifest): Manifest {
  const roles = ['recovery', 'interfaces', 'pf', 'relayd', 'unbound'];
  const tasks = manifest.tasks.map((task) => ({ ...task, builtIn: roles.includes(task.role) }));
  return { ...manifest, release: '0.1.0', tasks };
}

/** Up to version 2 an inventory could name no playbook, so its roles were the built-in ones. */
function fromVersion2(manifest: Manifest): Manifest {
  const roles = ['recovery', 'interfaces', 'pf', 'carp', 'relayd', 'unbound', 'bgpd', 'verify'];
  return {
    ...manifest,
    playbookRoles: roles.filter((role) => manifest.tasks.some((task) => task.role === role)),
  };
}

/** The first takes a manifest from version 1 to 2, and so on. */
const MIGRATIONS = [fromVersion1, fromVersion2];

const storedManifest = manifestSchema
  .extend({ version: z.int().min(1) })
  .transform(({ version, ...manifest }): Manifest =>
    MIGRATIONS.slice(version - 1).reduce<Manifest>((older, migrate) => migrate(older), manifest),
  );

const secretsSchema = z.object({ secrets: z.record(z.string(), z.string()) });

function readStored<T>(gateway: string, facts: Facts, path: string, schema: z.ZodType<T>): T | undefined {
  const file = facts.get(fileState(path));
  if (!file) return undefined;
  const place = `${gateway}:${path}`;
  try {
    const data = versioned.parse(JSON.parse(file.content.toString()));
    if (data.version <= MANIFEST_VERSION) return schema.parse(data);
  } catch (error) {
    if (path === SECRETS) {
      // A parser's message may quote the file.
      const fix = 'remove it, and run "ocpgw-provision apply", which writes it again from the inventory';
      throw new Refusal({ place, cause: 'is damaged', fix });
    }
    const detail = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new Refusal({
      place,
      cause: 'is damaged',
      detail,
      fix: 'run "ocpgw-provision apply", which repairs it or says how to',
    });
  }
  throw new Refusal({ place, cause: 'was written by a later release', fix: 'upgrade ocpgw-provision' });
}

export function readManifest(gateway: string, facts: Facts, path = MANIFEST): Manifest {
  return readStored(gateway, facts, path, storedManifest) ?? emptyManifest;
}

/** One that a later release wrote has no fault, although `readManifest` refuses it. */
export function manifestFault(facts: Facts, path = MANIFEST): 'missing' | 'damaged' | undefined {
  const file = facts.get(fileState(path));
  if (!file) return 'missing';
  try {
    const data = versioned.parse(JSON.parse(file.content.toString()));
    if (data.version <= MANIFEST_VERSION) storedManifest.parse(data);
    return undefined;
  } catch {
    return 'damaged';
  }
}

export function readStoredSecrets(gateway: string, facts: Facts, path = SECRETS): Secrets {
  return readStored(gateway, facts, path, secretsSchema)?.secrets ?? {};
}

/** What a gateway has recorded of us. */
export interface GatewayState {
  manifest: Manifest;
  secrets: Secrets;
}

export function readState(gateway: string, facts: Facts): GatewayState {
  return { manifest: readManifest(gateway, facts), secrets: readStoredSecrets(gateway, facts) };
}

function storedFile(target: string, data: object): FileState {
  const content = Buffer.from(`${JSON.stringify({ version: MANIFEST_VERSION, ...data }, null, '\t')}\n`);
  return { target, mode: '0600', owner: 'root', group: 'wheel', content };
}

export const manifestFile = (manifest: Manifest) => storedFile(MANIFEST, manifest);

/** The last changes of a run. Being changes like any other, a restore takes them back. */
export function recordChanges(facts: Facts, manifest: Manifest, secrets: Secrets): Change[] {
  function write(path: string, data: object | undefined): Change[] {
    const before = facts.found(fileState(path));
    const after = data && storedFile(path, data);
    if (after ? before?.content.equals(after.content) : !before) return [];
    return [{ summary: `write ${path}`, file: { path, before, after, secret: true } }];
  }
  return [
    ...write(SECRETS, Object.keys(secrets).length > 0 ? { secrets } : undefined),
    ...write(MANIFEST, manifest),
  ];
}
