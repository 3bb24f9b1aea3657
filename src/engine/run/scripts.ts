// The shell that a run sends to a gateway: the real .sh files beside this one, with the run's own steps filled in.
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path/posix';
import { asset } from '../../lib/assets.ts';
import { SPOOL } from '../../openbsd/crontab.ts';
import { type FileState, writeCommand } from '../../openbsd/files.ts';
import { PARSERS, PF_CONF } from '../../openbsd/parsers.ts';
import { quote, sh } from '../../openbsd/shell.ts';
import type { Change } from '../modules/module.ts';
import { copyName, MANIFEST_COPY } from '../plan/store.ts';
import { sha256, spliceCommand } from './splice.ts';
import type { Validation, Work } from './types.ts';

/** The files that the snapshot keeps, as they are before the run. */
export type Originals = Map<string, FileState | undefined>;

export const gatewayScript = (name: string) => readFileSync(asset('src/engine/run/gateway', name), 'utf8');

// The body is not indented, because that would break a here-document.
const define = (name: string, body: string) => `${name}() {\n:\n${body.trimEnd()}\n}\n`;

/** What fingerprint.sh prints for such a file. */
const fingerprint = (file: FileState | undefined) =>
  file
    ? `${parseInt(file.mode, 8).toString(8)} ${file.owner} ${file.group} ${sha256(file.content)}`
    : 'absent';

/** rcctl edits the file as it is at that moment. Only "disable" drops anything: that daemon's settings. */
function sameSettings({ edits, service }: Change, originals: Originals): string[] {
  if (!edits || service?.action !== 'disable') return [];
  const flags = `${service.name}_flags=`;
  const lines = originals.get(edits)?.content.toString().split('\n') ?? [];
  const seen = [...new Set(lines.filter((line) => line.startsWith(flags)))];
  const unseen = seen.length > 0 ? sh`grep -qvxF ${seen.flatMap((line) => ['-e', line])}` : 'grep -q .';
  return [`if ${sh`grep -s ${`^${flags}`} ${edits}`} | ${unseen}; then ${sh`moved ${edits}`}; fi`];
}

function doScript(change: Change, staged: string, originals: Originals): string[] {
  const { file, run = '' } = change;
  if (file) {
    const { path, before, after } = file;
    const source = after ? [staged, after.mode, after.owner, after.group] : [];
    return [sh`write ${path} ${(after ?? before)?.target ?? path} ${fingerprint(before)} ${source}`];
  }
  if (run.includes(`pfctl -f ${PF_CONF}`)) return ['before_load', run, 'after_load'];
  return [...sameSettings(change, originals), run];
}

const pathOf = ({ file, edits }: Change) => file?.path ?? edits;

/** The file that a step is the first to change. That step keeps a spare of it, and its undo puts it back. */
function firstToChange({ steps }: Work, change: Change): string | undefined {
  const path = pathOf(change);
  return steps.find((step) => pathOf(step.change) === path)?.change === change ? path : undefined;
}

/** transaction.sh removes these three folders. */
function spareOf(path: string, { target }: FileState): string[] {
  const top = /^\/(etc|usr\/local|var)\//.exec(target)?.[0];
  return top ? [`${top}.ocpgw-spare/${copyName(path)}`] : [];
}

function keepSpare(work: Work, change: Change, originals: Originals): string[] {
  const path = firstToChange(work, change) ?? '';
  const original = originals.get(path);
  if (!original) return [];
  // A hard link is enough for a file that we replace. A file that is edited in place needs a copy.
  // cron passes over a crontab that has a second link.
  const method = change.file && dirname(path) !== SPOOL ? 'ln' : 'cp';
  return spareOf(path, original).map((spare) => sh`spare ${original.target} ${spare} ${method}`);
}

/** The arguments that tell take-back.sh our part of a file. Undefined if all of it is ours. */
function ourPart(changes: Change[]): string[] | undefined {
  if (changes.every(({ edits }) => edits))
    return ['daemons', ...new Set(changes.flatMap(({ service }) => service?.name ?? []))];
  if (!changes.every(({ file }) => file?.shared)) return undefined;
  const lines = changes.flatMap(({ file }) => {
    const { left = '', added = [], removed = [] } = file?.shared ?? {};
    return [
      ...(left.match(/.+/g) ?? []),
      ...added.map((sum) => `+${sum}`),
      ...removed.map((sum) => `-${sum}`),
    ];
  });
  return ['blocks', ...lines];
}

const targetOf = (path: string, originals: Originals) => originals.get(path)?.target ?? path;

function undoScript(work: Work, change: Change, originals: Originals): string | undefined {
  // Every edit is undone, not only the first, because a daemon must be enabled again before it can be started.
  const path = change.edits ?? firstToChange(work, change);
  if (path === undefined) return change.undo;
  const [copy, target, original] = [copyName(path), targetOf(path, originals), originals.get(path)];
  const changes = work.steps.map((step) => step.change).filter((each) => pathOf(each) === path);
  const known = [original, ...changes.map(({ file }) => file?.after)].flatMap((state) =>
    state ? fingerprint(state) : [],
  );
  const part = ourPart(changes);
  return [
    sh`if edited ${target} ${known}; then`,
    part
      ? sh`if merge ${copy} ${target} ${PARSERS[path] ?? 'true'} ${part}; then return 0; fi`
      : sh`keep ${copy} ${target}`,
    'fi',
    original
      ? sh`put_back ${copy} ${target} ${original.mode} ${original.owner} ${original.group} ${spareOf(path, original)}`
      : sh`rm -f ${path}`,
  ].join('\n');
}

/** `peerWait`: on a pair, the seconds after which the other gateway has restored by itself. */
export function restoreScript(work: Work, originals: Originals, peerWait: number | undefined): string {
  const functions: string[] = [];
  function call(step: number, title: string, body: string | undefined): string[] {
    if (body === undefined) return [];
    const name = `undo_${functions.length + 1}`;
    functions.push(define(name, body));
    return [sh`undo ${step} ${name} ${title}`];
  }
  const steps = work.steps
    .map((step, index) => ({ ...step, number: index + 1 }))
    .filter(({ passive }) => !passive)
    .reverse();
  const undo = (chosen: typeof steps, alone = false) =>
    chosen.flatMap(({ number, change }) =>
      call(number, `undo ${change.summary}`, alone ? change.undoAlone : undoScript(work, change, originals)),
    );
  const prelude = steps.filter(({ number }) => number <= work.prelude);
  const first = steps.filter(({ change }) => change.stage === 'first');
  const indented = (lines: string[]) => [':', ...lines].map((line) => `\t${line}`);

  const calls = [
    ...undo(steps.filter((step) => !prelude.includes(step) && !first.includes(step))),
    ...work.replays.flatMap(({ from, title, script }) => call(from, title, script)),
    ...(peerWait === undefined || first.length === 0
      ? undo(first)
      : [
          `if peer_restored ${peerWait}; then`,
          ...indented(undo(first)),
          'else',
          ...indented(undo(first, true)),
          'fi',
        ]),
    ...undo(prelude),
  ];
  return [
    ...['restore.sh', 'fingerprint.sh', 'take-back.sh', 'within.sh'].map(gatewayScript),
    ...functions,
    define(
      'edits',
      [...originals.keys()]
        .map((path) => `\t${sh`tell ${copyName(path)} ${targetOf(path, originals)}`}`)
        .join('\n'),
    ),
    define('restore', calls.map((line) => `\t${line}`).join('\n')),
    'main "$@"\n',
  ].join('\n');
}

export const stagedPath = (directory: string, index: number) => `${directory}/work/stage/${index + 1}`;

export const checkDirectory = (directory: string) => `${directory}/work/check`;

/** Writes the new files and the steps that will install them, and makes the validators' folders. */
export function stageScript(directory: string, work: Work, originals: Originals): string {
  const { steps } = work;
  const staged = (index: number) => stagedPath(directory, index);
  const script = [
    ...['steps.sh', 'fingerprint.sh', 'within.sh'].map(gatewayScript),
    ...steps.map(({ change }, index) =>
      define(
        `step_${index + 1}`,
        [...keepSpare(work, change, originals), ...doScript(change, staged(index), originals)].join('\n'),
      ),
    ),
    'main "$@"\n',
  ].join('\n');
  const folders = work.validations.flatMap(({ files }) =>
    files.map(({ path }) => checkDirectory(directory) + dirname(path)),
  );
  return [
    sh`set -e; umask 077; cd ${directory}; mkdir -p work/stage ${[...new Set(folders)]}`,
    ...steps.flatMap(({ change: { file } }, index) =>
      file?.after ? spliceCommand(staged(index), file.after.content, originals.get(file.path)) : [],
    ),
    writeCommand('work/steps.sh', script),
    'sh -n work/steps.sh',
  ].join('\n');
}

/** Lays out the files as they will be, each naming the others by their staged paths, and runs the validator. */
export function validationScript(
  directory: string,
  { path, script, files, removed }: Validation,
  originals: Originals,
): string {
  const stage = checkDirectory(directory);
  const paths = new Set([...files.map((file) => file.path), ...removed]);
  const redirect = (content: Buffer) =>
    content.toString('latin1').replace(/\/[^\s"';]+/g, (word) => (paths.has(word) ? stage + word : word));
  return [
    'set -e; umask 077',
    ...files.map((file) =>
      spliceCommand(
        stage + file.path,
        Buffer.from(redirect(file.content), 'latin1'),
        originals.get(file.path),
      ),
    ),
    sh`cd /; STAGE=${stage} timeout -k 2 50 sh -ec ${script} validate ${stage + path} 2>&1`,
  ].join('\n');
}

/** The checksums come from the plan, so this fails if a file has changed since it was read. */
export function snapshotScript(
  directory: string,
  written: Record<string, Buffer | string>,
  originals: Originals,
  manifest?: Pick<FileState, 'target' | 'content'>,
): string {
  const copies = [
    ...[...originals].flatMap(([path, state]) =>
      state ? { name: `files/${copyName(path)}`, ...state } : [],
    ),
    ...(manifest ? [{ name: MANIFEST_COPY, ...manifest }] : []),
  ];
  const sum = (name: string, content: Buffer | string) => `SHA256 (${name}) = ${sha256(content)}\n`;
  const sums = [
    ...Object.entries(written).map(([name, text]) => sum(name, text)),
    ...copies.map(({ name, content }) => sum(name, content)),
  ];
  return [
    sh`set -e; umask 077; cd ${directory}; mkdir files`,
    ...copies.map(({ name, target }) => `cp -p ${quote(target)} ${quote(name)}`),
    ...Object.entries(written).map(([name, text]) => writeCommand(name, text)),
    writeCommand('SHA256', sums.join('')),
    'sh restore.sh -n',
  ].join('\n');
}
