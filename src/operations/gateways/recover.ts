// A gateway whose manifest or markers are gone is still ours. Recover what is certain, and refuse the rest.
import { type BlockOrigin, type BlockParams, forSurvey } from '../../engine/modules/block.ts';
import { manifestFault, manifestFile, readManifest } from '../../engine/plan/manifest.ts';
import type { Session } from '../../engine/plan/session.ts';
import {
  copyName,
  DB,
  intact,
  MANIFEST,
  MANIFEST_COPY,
  pendingRun,
  RUN_ID,
  snapshotDirectory,
} from '../../engine/plan/store.ts';
import { featureFiles } from '../../features/index.ts';
import { Refusal } from '../../lib/errors.ts';
import { once } from '../../lib/once.ts';
import { type Sources, systemFiles } from '../../openbsd/config/sources.ts';
import type { Fact } from '../../openbsd/fact.ts';
import { fileState } from '../../openbsd/files.ts';
import { sh } from '../../openbsd/shell.ts';
import { type Evidence, rebuildFacts, rebuildManifest, traces } from './traces.ts';

export interface RecoveryOptions {
  /** The command may change the gateway. */
  repair: boolean;
  /** Go on from our traces if the manifest cannot be recovered. */
  rebuild: boolean;
}

/** The newest confirmed run that was not taken back from the console. */
const lastKeptRun: Fact<string | undefined> = {
  command: sh`for run in ${DB}/snapshots/*; do [ ! -e "$run/confirmed" ] || [ -e "$run/undone" ] || basename "$run"; done`,
  parse: ({ stdout }) =>
    stdout
      .toString()
      .split('\n')
      .findLast((id) => RUN_ID.test(id)),
};

async function readLastRun(session: Session) {
  const { facts } = session;
  await session.gather([lastKeptRun]);
  const id = facts.get(lastKeptRun);
  if (!id) return undefined;
  const directory = snapshotDirectory(id);
  const paths = {
    after: `${directory}/${MANIFEST_COPY}`,
    before: `${directory}/files/${copyName(MANIFEST)}`,
    restore: `${directory}/restore.sh`,
  };
  await session.gather([intact(id), ...Object.values(paths).map(fileState)]);
  return facts.get(intact(id)) ? { id, ...paths } : undefined;
}

type LastRun = NonNullable<Awaited<ReturnType<typeof readLastRun>>>;

function evidenceOf({ gateway, facts }: Session, { id, before, restore }: LastRun): Evidence | undefined {
  if (manifestFault(facts, before) === 'damaged') return undefined;
  const earlier = readManifest(gateway, facts, before);
  const script = facts.get(fileState(restore))?.content.toString() ?? '';
  const steps = [...script.matchAll(/^\tundo \d+ \w+ 'undo (.*)'$/gm)].map(([, summary = '']) => summary);
  return { earlier: { ...earlier, history: [...earlier.history, id] }, steps };
}

async function putBack(session: Session, copy: string): Promise<void> {
  const { status, stderr } = await session.shell.run(
    sh`set -e; [ ! -e ${DB}/pending ]; [ ! -e ${MANIFEST} ] || cp -p ${MANIFEST} ${MANIFEST}.damaged
install -F -m 600 -o root -g wheel ${copy} ${MANIFEST}`,
    { label: 'put the manifest back' },
  );
  if (status !== 0) {
    throw new Refusal({
      place: `${session.gateway}:${MANIFEST}`,
      cause: `could not be put back from ${copy}`,
      detail: stderr,
      fix: 'fix that, or let the run that has begun there end, and run this again',
    });
  }
  await session.read([fileState(MANIFEST)], session.facts);
}

function refuseLost({ gateway, facts }: Session, fault: string): never {
  const found = facts.get(traces);
  throw new Refusal({
    place: `${gateway}:${MANIFEST}`,
    cause: `is ${fault}, and no snapshot has a copy that is sure to be the latest`,
    detail: found.length > 0 ? `ocpgw-provision has written to:\n${found.join('\n')}` : undefined,
    fix: [
      'with the inventory that was last applied, run "ocpgw-provision plan --adopt" and "ocpgw-provision apply --adopt"',
      'that rebuilds the manifest from what is on the gateway; every command, "destroy" too, then works again',
    ].join('\n'),
  });
}

export async function recoverManifest(session: Session, { repair, rebuild }: RecoveryOptions): Promise<void> {
  const { gateway, facts } = session;
  const fault = manifestFault(facts);
  // A first run writes its manifest last.
  if (!fault || facts.get(pendingRun) || (fault === 'missing' && facts.get(traces).length === 0)) return;

  const last = await readLastRun(session);
  if (last && !manifestFault(facts, last.after)) {
    if (repair) await putBack(session, last.after);
    else facts.amend(fileState(MANIFEST), () => facts.get(fileState(last.after)));
    const news = repair
      ? `was ${fault}, and has been put back from snapshot ${last.id}`
      : `is ${fault}; the copy in snapshot ${last.id} stands in, until "ocpgw-provision apply" puts it back`;
    session.notices.add(`${gateway}: ${MANIFEST} ${news}`);
    return;
  }

  if (!rebuild) refuseLost(session, fault);
  await session.gather(rebuildFacts(facts));
  const rebuilt = manifestFile(rebuildManifest(gateway, facts, last && evidenceOf(session, last)));
  facts.amend(fileState(MANIFEST), () => rebuilt);
  session.rebuilt = true;
  session.notices.add(`${gateway}: ${MANIFEST} is ${fault}; an apply rebuilds it, and cannot be rolled back`);
}

/** Lines of ours that have lost their markers must not be surveyed as the owner's. The block module marks them again. */
export function seeThroughLostMarkers({ gateway, facts, state }: Session): void {
  const withOurMarkers = once((found: Sources): Sources => {
    const files = new Map(found.files);
    for (const { module, params, origin } of state.manifest.tasks) {
      const block = params as BlockParams;
      const text = module === 'block' ? files.get(block.path) : undefined;
      if (text !== undefined) files.set(block.path, forSurvey(text, gateway, block, origin as BlockOrigin));
    }
    return { ...found, files };
  });
  for (const fact of [systemFiles, ...featureFiles]) facts.amend(fact, withOurMarkers);
}
