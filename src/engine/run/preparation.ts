// Steps 1 to 4 of a transaction, up to the armed timer. None of them changes what the gateway does.
import { dirname } from 'node:path/posix';
import { isDeepStrictEqual } from 'node:util';
import { type Problem, Refusal } from '../../lib/errors.ts';
import type { Fact } from '../../openbsd/fact.ts';
import { fileState, freeSpace, sameFile, writeCommand } from '../../openbsd/files.ts';
import { sh } from '../../openbsd/shell.ts';
import type { Result } from '../../ssh/types.ts';
import { DB, type Description, MANIFEST, PLAN_COPY, SECRETS, snapshots } from '../plan/store.ts';
import type { Run } from './run.ts';
import {
  checkDirectory,
  gatewayScript,
  type Originals,
  restoreScript,
  snapshotScript,
  stagedPath,
  stageScript,
  validationScript,
} from './scripts.ts';
import type { Work } from './types.ts';

const BUSY = 75;
const SPARE_KILOBYTES = 512;

export function lockedBy(gateway: string, holder: string): Refusal {
  return new Refusal({
    place: gateway,
    cause: `another run holds the lock: ${holder.trim() || 'it has not said who it is'}`,
    fix: 'try again when it has ended; a run that has lost its connection ends by its own timer',
  });
}

export function editedProblem(gateway: string, path: string): Problem {
  return {
    place: `${gateway}:${path}`,
    cause: 'was edited during this run, which stopped rather than write over the edit',
    fix: 'run this again, for a new plan',
  };
}

function expectSuccess(run: Run, what: string, { status, stdout, stderr }: Result): void {
  if (status === 0) return;
  const detail = run.hide(stdout.toString() + stderr);
  const fix = /space|full/i.test(detail) ? 'free some disk space in /var' : 'fix that, and run this again';
  throw new Refusal({ place: run.gateway, cause: `could not ${what}`, detail, fix });
}

function originalsOf({ session }: Run, { steps }: Work): Originals {
  const paths = steps.flatMap(({ change }) => change.file?.path ?? change.edits ?? []);
  return new Map([MANIFEST, SECRETS, ...paths].map((path) => [path, session.facts.found(fileState(path))]));
}

function spaceProblems(run: Run, work: Work, free: Map<string, number>): Problem[] {
  const sizes = work.steps.flatMap(({ change: { file } }) => [file?.before, file?.after]);
  // Each file is staged, checked, kept in the snapshot and installed.
  const needed =
    SPARE_KILOBYTES + Math.ceil(sizes.reduce((sum, file) => sum + 3 * (file?.content.length ?? 0), 0) / 1024);
  return [...free]
    .filter(([, kilobytes]) => kilobytes < needed)
    .map(([directory, kilobytes]) => ({
      place: `${run.gateway}:${directory}`,
      cause: `too little disk space: ${Math.max(kilobytes, 0)} kB are free, and this change needs ${needed} kB`,
      fix: `free some space; "df -h ${directory}" names the file system`,
    }));
}

/** Takes the lock, and refuses if the gateway is no longer what the plan saw. */
export async function lock(run: Run, work: Work, holder: string): Promise<void> {
  const { session, directory, timer } = run;
  const assumed: { path: string; fact: Fact<unknown> }[] = [
    ...[...originalsOf(run, work).keys()].map((path) => ({ path, fact: fileState(path) })),
    ...work.steps.flatMap(({ change }) => change.assumes ?? []),
  ];
  const directories = ['/etc', dirname(DB)];
  const begin = [
    // Logging in has just made the logs grow: see the sync in steps.sh.
    sh`set -e; umask 077; sync; mkdir -p ${`${directory}/work`}; cd ${directory}; : >open`,
    writeCommand('transaction.sh', gatewayScript('transaction.sh')),
    sh`sh ${run.script} begin $$ ${timer.seconds} ${timer.limit} ${holder}`,
  ].join('\n');
  // If the run cannot begin, this removes the folders that it made.
  const script = `(${begin}); status=$?; [ $status -eq 0 ] || ${sh`{ rm -rf ${directory}; rmdir ${[dirname(directory), DB]} 2>/dev/null; }`}; exit $status`;

  const [begun, now] = await Promise.all([
    session.shell.run(script, { label: `take the lock for run ${run.id}` }),
    session.read([...assumed.map(({ fact }) => fact), ...directories.map(freeSpace), snapshots]),
  ]);
  if (begun.status === BUSY) throw lockedBy(run.gateway, begun.stdout.toString());
  if (begun.status === 0) run.begun(now);
  const free = new Map(directories.map((name) => [name, now.get(freeSpace(name))]));
  const lacking = spaceProblems(run, work, free);
  if (lacking.length > 0) throw new Refusal(lacking);
  expectSuccess(run, 'take the lock', begun);

  const path = assumed.find(({ fact }) => !isDeepStrictEqual(session.facts.found(fact), now.get(fact)))?.path;
  if (path === undefined) return;
  const last = now.get(snapshots).findLast(({ state }) => state === 'confirmed');
  throw new Refusal({
    place: `${run.gateway}:${path}`,
    cause: `changed since the plan was made${path === MANIFEST && last ? `: ${last.operator ?? last.who} held the lock for ${last.command} at ${last.when}` : ''}`,
    fix: 'run this again, for a new plan',
  });
}

/** An edit since the lock was taken fails a checksum, which is not what the operator needs to hear. */
async function refuseIfEdited({ session, gateway }: Run, originals: Originals): Promise<void> {
  const now = await session.read([...originals.keys()].map(fileState));
  const [path] = [...originals].find(([each, state]) => !sameFile(state, now.get(fileState(each)))) ?? [];
  if (path) throw new Refusal(editedProblem(gateway, path));
}

export async function stage(run: Run, work: Work): Promise<void> {
  const { shell } = run.session;
  const originals = originalsOf(run, work);
  const staged = shell.run(stageScript(run.directory, work, originals), {
    label: 'stage the files',
    timeout: 120,
  });
  const verdicts = work.validations.map(async (validation) => {
    const script = validationScript(run.directory, validation, originals);
    const { status, stdout, stderr } = await shell.run(script, {
      label: `validate ${validation.path}`,
      timeout: 120,
    });
    if (status === 0) return [];
    return {
      place: `${run.gateway}:${validation.path}`,
      cause: 'the gateway would not accept this file with the change made',
      detail: run.hide(stdout.toString() + stderr).replaceAll(checkDirectory(run.directory), ''),
      fix: 'fix the line that it names; "ocpgw-provision plan" shows our lines, and the numbers count them too',
    };
  });
  const [result, ...problems] = await Promise.all([staged, ...verdicts]);
  if (result.status !== 0 || problems.flat().length > 0) await refuseIfEdited(run, originals);
  expectSuccess(run, 'stage the files', result);
  if (problems.flat().length > 0) throw new Refusal(problems.flat());
}

export async function arm(
  run: Run,
  work: Work,
  about: Description,
  plan: string,
  peerWait: number | undefined,
): Promise<void> {
  const originals = originalsOf(run, work);
  const index = work.steps.findIndex(({ change }) => change.file?.path === MANIFEST);
  const written = work.steps[index]?.change.file?.after;
  // It can be megabytes, and is on the gateway already.
  const manifest = written
    ? { ...written, target: stagedPath(run.directory, index) }
    : originals.get(MANIFEST);
  const records = {
    'snapshot.json': `${JSON.stringify(about)}\n`,
    'restore.sh': restoreScript(work, originals, peerWait),
    [PLAN_COPY]: `${plan}\n`,
  };
  const script = [
    snapshotScript(run.directory, records, originals, manifest),
    sh`sh ${run.script} arm ${`${about.command} by ${about.who}: ${about.summary}`}`,
  ].join('\n');
  const label = 'write the snapshot and arm the revert timer';
  const result = await run.session.shell.run(script, { label, timeout: 120 });
  if (result.status !== 0) await refuseIfEdited(run, originals);
  expectSuccess(run, label, result);
}
