// What a run leaves for those who ask later, and how that is read back.
import * as z from 'zod';
import { resourceId, type Task, writtenFile } from '../../engine/modules/task.ts';
import { viewFile } from '../../engine/plan/diff.ts';
import { type Manifest, manifestFault, readManifest } from '../../engine/plan/manifest.ts';
import type { GatewayPlan } from '../../engine/plan/plan.ts';
import type { Session } from '../../engine/plan/session.ts';
import { copyName, MANIFEST, PLAN_COPY, snapshotDirectory, snapshots } from '../../engine/plan/store.ts';
import type { Account } from '../../engine/run/rollout.ts';
import { listOf } from '../../features/effects.ts';
import { fileState } from '../../openbsd/files.ts';
import { recordedInventory } from '../gateways/applied.ts';
import { documentOf, type PlanDocument, planDocument } from './document.ts';
import { fieldChanges, shownDifferences } from './fields.ts';

const PLAN_VERSION = 1;
const storedPlan = planDocument.extend({ version: z.literal(PLAN_VERSION) });

/** The first thing that the plan means for the cluster, or else the fields that it changes. */
function headline({ effects, changes }: PlanDocument, { previous, manifest }: GatewayPlan): string {
  const clusters = recordedInventory(manifest)?.clusters.map(({ name }) => name) ?? [];
  if (previous.inventory === undefined && clusters.length > 0) return `set up for ${listOf(clusters)}`;
  const texts = (topic: string) => effects.flatMap((effect) => (effect.topic === topic ? effect.text : []));
  const edits = texts('inventory');
  // That a daemon restarts says little about why.
  const meaning = texts('service').find((text) => !/^\S+ (restarts|reloads)/.test(text));
  const text = meaning ?? listOf(edits.length > 0 ? edits : changes.map(({ summary }) => summary), 2);
  const more = meaning && edits.length > 1 ? ` (${edits.length} fields change)` : '';
  return (text + more).replace(/\s+/g, ' ') || 'record the manifest';
}

export function accountOf(plan: GatewayPlan): Account {
  const document = documentOf(plan);
  const [before, after] = [plan.previous, plan.manifest].map(recordedInventory);
  return {
    summary: headline(document, plan),
    plan: JSON.stringify({ version: PLAN_VERSION, ...document }),
    fields: before && after ? fieldChanges(before, after) : [],
  };
}

function parsePlan(json: string): PlanDocument | undefined {
  try {
    return planDocument.parse(storedPlan.parse(JSON.parse(json)));
  } catch {
    return undefined;
  }
}

/** The diffs of what two manifests have rendered. Every file counts as private, as a shared file's mode is not known. */
function renderedChanges(before: Manifest, after: Manifest, secrets: string[]): PlanDocument['changes'] {
  const contentOf = (task: Task | undefined) => (task?.params as { content?: string } | undefined)?.content;
  const byId = ({ tasks }: Manifest) =>
    new Map(tasks.filter(writtenFile).map((task) => [resourceId(task), task]));
  const [from, to] = [byId(before), byId(after)];
  return [...new Map([...from, ...to])].flatMap(([id, task]) => {
    const { path } = writtenFile(task)!;
    const [old, next] = [from.get(id), to.get(id)].map(contentOf);
    if (old === next) return [];
    const state = (text: string | undefined) =>
      text === undefined
        ? undefined
        : {
            target: path,
            mode: '0600',
            owner: 'root',
            group: 'wheel',
            content: Buffer.from(text.replace(/\n?$/, '\n')),
          };
    const change = { path, before: state(old), after: state(next) };
    const { diff, note } = viewFile(change, { ...task, module: 'file' }, from.get(id), secrets);
    const verb = old === undefined ? 'create' : next === undefined ? 'remove' : 'update';
    const summary = `${verb} ${task.module === 'block' ? 'our block in ' : ''}${path}${note ? ` (${note})` : ''}`;
    return { role: task.role, task: task.name, summary, path, diff };
  });
}

/** Release 0.1.0 kept no plan. The manifest that its run wrote is the one that the next run found. */
async function reconstruct(session: Session, id: string): Promise<PlanDocument | undefined> {
  const { gateway, facts, state } = session;
  const confirmed = facts.get(snapshots).filter(({ state }) => state === 'confirmed');
  const index = confirmed.findIndex((snapshot) => snapshot.id === id);
  if (index < 0) return undefined;
  const paths = confirmed
    .slice(index, index + 2)
    .map((run) => `${snapshotDirectory(run.id)}/files/${copyName(MANIFEST)}`);
  await session.gather(paths.map(fileState));
  if (paths.some((path) => manifestFault(facts, path) === 'damaged')) return undefined;
  const [before, after = state.manifest] = paths.map((path) => readManifest(gateway, facts, path));
  // A pruned run, or a restore from the console, may have come between the two.
  if (!before || (confirmed[index]?.command !== 'rollback' && after.history.at(-1) !== id)) return undefined;
  const [from, to] = [before, after].map(recordedInventory);
  return {
    name: gateway,
    changed: true,
    effects: (from && to ? shownDifferences(from, to) : []).map((text) => ({ topic: 'inventory', text })),
    changes: renderedChanges(before, after, Object.values(state.secrets)),
  };
}

/** What a run did, or set out to do. Undefined if its snapshot does not tell. */
export async function planOfRun(session: Session, id: string): Promise<PlanDocument | undefined> {
  const stored = fileState(`${snapshotDirectory(id)}/${PLAN_COPY}`);
  await session.gather([stored]);
  const file = session.facts.get(stored);
  return file ? parsePlan(file.content.toString()) : reconstruct(session, id);
}
