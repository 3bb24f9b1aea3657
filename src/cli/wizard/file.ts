// From a file, or none, to a draft; and back.
import { randomInt } from 'node:crypto';
import { accessSync, constants, existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { editInventory, put } from '../../inventory/edit.ts';
import { valueAt } from '../../inventory/finding.ts';
import { formatInventory, spelled } from '../../inventory/format.ts';
import {
  besideInventory,
  inventorySource,
  parseInventory,
  readInventoryBytes,
} from '../../inventory/read.ts';
import { rewrite } from '../../inventory/rewrite.ts';
import { decode } from '../../inventory/text.ts';
import { tidy } from '../../inventory/tidy.ts';
import { writeAtomically } from '../../inventory/write.ts';
import { Refusal } from '../../lib/errors.ts';
import { type Data, Draft, type DraftEdit } from './draft.ts';
import { keepOutOfGit } from './gitignore.ts';

/** Undefined if there is no inventory yet. */
export function currentText(path: string): string | undefined {
  const text = existsSync(path) ? decode(readInventoryBytes(path)) : '';
  return text.trim() === '' ? undefined : text;
}

/** Check this first, so that nobody answers all the questions in vain. */
export function requireWritable(path: string): void {
  try {
    accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
  } catch {
    throw new Refusal({
      place: path,
      cause: 'the file cannot be written',
      fix: 'check that its folder exists, and that you may write there',
    });
  }
}

export function draftOf(text: string, path: string): Draft {
  const inventory = parseInventory(text, path);
  const data = spelled(tidy(inventorySource(text, path).data), inventory) as Data;
  // A DNS-only cluster need not have the key.
  for (const cluster of data.clusters) cluster.nodes = (cluster as Partial<typeof cluster>).nodes ?? [];
  return new Draft(data);
}

/** The draft's changes, but a new gateway, cluster or `carp` is written whole, in the usual layout. */
function editsSince(before: Data, { data, history }: Draft): DraftEdit[] {
  const ordered = spelled(data, data);
  return history.map(([at, value]) => {
    const whole = at.slice(0, at[0] === 'carp' ? 1 : 2);
    return valueAt(before, whole) === undefined ? [whole, valueAt(ordered, whole)] : [at, value];
  });
}

/** `original` is the text that the draft began from. */
export function saveInventory(path: string, draft: Draft, original: string | undefined): void {
  if (currentText(path) !== original) {
    throw new Refusal({
      place: path,
      cause: 'the file was changed by someone else while the wizard ran, so it is left as it is',
      fix: 'run the wizard again',
    });
  }
  if (original === undefined) return writeAtomically(path, formatInventory(draft.data));
  // One change at a time, so that a comment stays with its own item of a list.
  const edits = editsSince(draftOf(original, path).data, draft);
  const replay = (start: string) =>
    edits.reduce((text, [at, value]) => rewrite(text, (data) => put(data, at, value)), start);
  editInventory(path, replay).save();
}

/** Makes the CARP password's file if the inventory names one that is missing, and keeps it out of git. */
export function ensurePassword(path: string, { carp }: Data) {
  if (!carp?.password || !('file' in carp.password)) return undefined;
  const name = carp.password.file;
  const file = besideInventory(path, name);
  const made = !existsSync(file);
  // The user looks after a password file that is kept somewhere else.
  const ignored = (made || resolve(dirname(file)) === resolve(dirname(path))) && keepOutOfGit(file);
  if (made) {
    const alphabet = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';
    const password = Array.from({ length: 19 }, () => alphabet[randomInt(alphabet.length)]).join('');
    writeAtomically(file, `${password}\n`, 0o600);
  }
  return { name, made, ignored };
}
