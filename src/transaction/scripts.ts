// The shell that a run sends to a gateway: the real .sh files beside this one, with the run's own steps filled in.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path/posix';
import { asset } from '../assets.ts';
import type { Change } from '../modules/module.ts';
import { type FileState, writeCommand } from '../openbsd/files.ts';
import { quote, sh } from '../openbsd/shell.ts';
import { copyName, type Description } from './store.ts';
import type { Validation, Work } from './types.ts';

/** The files that the snapshot keeps, as they are before the run. */
export type Originals = Map<string, FileState | undefined>;

export const gatewayScript = (name: string) => readFileSync(asset('src/transaction/gateway', name), 'utf8');

// Not indented: that would break a here-document.
const define = (name: string, body: string) => `${name}() {\n:\n${body.trimEnd()}\n}\n`;

function doScript({ file, run = '' }: Change, staged: string): string {
  if (!file?.after) return file?.before ? sh`rm -f ${file.before.target}` : run;
  const { mode, owner, group, target } = file.after;
  return sh`install -F -m ${mode} -o ${owner} -g ${group} ${staged} ${target}`;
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
  // A file that is replaced leaves its inode as it was; one that is edited may not.
  return spareOf(path, original).map(
    (spare) => sh`spare ${original.target} ${spare} ${change.file ? 'ln' : 'cp'}`,
  );
}

function undoScript(work: Work, change: Change, originals: Originals): string | undefined {
  // Not only the first edit: a daemon must be enabled again before the undo of its stop can start it.
  const path = change.edits ?? firstToChange(work, change);
  if (path === undefined) return change.undo;
  const original = originals.get(path);
  if (!original) return sh`take_away ${copyName(path)} ${path}`;
  const { target, mode, owner, group } = original;
  return sh`put_back ${copyName(path)} ${target} ${mode} ${owner} ${group} ${spareOf(path, original)}`;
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
    gatewayScript('restore.sh'),
    gatewayScript('within.sh'),
    ...functions,
    define('restore', calls.map((line) => `\t${line}`).join('\n')),
    'main "$@"\n',
  ].join('\n');
}

/** Writes the new files and the steps that will install them. */
export function stageScript(directory: string, work: Work, originals: Originals): string {
  const { steps } = work;
  const staged = (index: number) => `${directory}/work/stage/${index + 1}`;
  const script = [
    gatewayScript('steps.sh'),
    gatewayScript('within.sh'),
    ...steps.map(({ change }, index) =>
      define(
        `step_${index + 1}`,
        [...keepSpare(work, change, originals), doScript(change, staged(index))].join('\n'),
      ),
    ),
    'main "$@"\n',
  ].join('\n');
  return [
    sh`set -e; umask 077; cd ${directory}; mkdir work/stage`,
    ...steps.flatMap(({ change: { file } }, index) =>
      file?.after ? writeCommand(staged(index), file.after.content) : [],
    ),
    writeCommand('work/steps.sh', script),
    'sh -n work/steps.sh',
  ].join('\n');
}

export const checkDirectory = (directory: string) => `${directory}/work/check`;

/** Lays out the files as they will be, each naming the others by their staged paths, and runs the validator. */
export function validationScript(directory: string, { path, script, files }: Validation): string {
  const stage = checkDirectory(directory);
  const paths = new Set(files.map((file) => file.path));
  const redirect = (content: Buffer) =>
    content.toString('latin1').replace(/\/[^\s"';]+/g, (word) => (paths.has(word) ? stage + word : word));
  return [
    sh`set -e; umask 077; mkdir -p ${[...new Set(files.map((file) => stage + dirname(file.path)))]}`,
    ...files.map((file) => writeCommand(stage + file.path, Buffer.from(redirect(file.content), 'latin1'))),
    sh`cd /; STAGE=${stage} timeout -k 2 50 sh -ec ${script} validate ${stage + path} 2>&1`,
  ].join('\n');
}

/** The checksums are of what the plan read, so a copy that differs from it fails here. */
export function snapshotScript(
  directory: string,
  about: Description,
  restore: string,
  originals: Originals,
): string {
  const written = { 'snapshot.json': `${JSON.stringify(about)}\n`, 'restore.sh': restore };
  const copies = [...originals].flatMap(([path, state]) =>
    state ? { name: `files/${copyName(path)}`, ...state } : [],
  );
  const sum = (name: string, content: Buffer | string) =>
    `SHA256 (${name}) = ${createHash('sha256').update(content).digest('hex')}\n`;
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
