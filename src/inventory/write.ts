import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { messageOf, Refusal } from '../lib/errors.ts';

/** The file behind any symbolic links, whether or not it exists yet. */
function behindLinks(path: string): string {
  if (fs.existsSync(path)) return fs.realpathSync(path);
  const link = fs.statSync(path, { throwIfNoEntry: false }) ?? fs.lstatSync(path, { throwIfNoEntry: false });
  return link ? behindLinks(resolve(fs.realpathSync(dirname(path)), fs.readlinkSync(path))) : path;
}

function replace(target: string, content: Buffer | string, mode: number): void {
  const old = fs.statSync(target, { throwIfNoEntry: false });
  if (old && !old.isFile()) throw new Error('it is not a regular file');
  if (old) fs.accessSync(target, fs.constants.W_OK);
  const draft = join(dirname(target), `.${basename(target)}.${randomUUID()}`);
  try {
    fs.writeFileSync(draft, content, { flag: 'wx', mode: old ? 0o600 : mode, flush: true });
    if (old && process.getuid?.() === 0) fs.chownSync(draft, old.uid, old.gid);
    if (old) fs.chmodSync(draft, old.mode);
    fs.renameSync(draft, target);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Leaves the old content or the new, never a part. `mode` is for a new file; an old one keeps its own. */
export function writeAtomically(path: string, content: Buffer | string, mode = 0o666): void {
  try {
    replace(behindLinks(path), content, mode);
  } catch (error) {
    throw new Refusal({
      place: path,
      cause: `cannot write the file: ${messageOf(error).replace(/^\w+: ([^,]*),.*/, '$1')}`,
      fix: 'check that its folder exists, and that you may write to both',
    });
  }
}
