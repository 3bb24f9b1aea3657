// The user's images and ignition files, as streams whose size and checksum are known beforehand.
import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Image } from '../../inventory/boot-schema.ts';
import { isMapping, valueAt } from '../../inventory/finding.ts';
import { besideInventory } from '../../inventory/read.ts';
import { messageOf, Refusal } from '../../lib/errors.ts';

const IGNITION_LIMIT = 16 * 2 ** 20;
const ANSWER_SECONDS = 30;

export interface Source {
  /** A path or a URL, for people. */
  place: string;
  sha256: string;
  /** In bytes. A server need not tell. */
  size(): Promise<number | undefined>;
  /** Throws a Refusal at the end if the bytes do not have the checksum. */
  read(): AsyncIterable<Uint8Array>;
}

function unreadable(place: string, error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  const cause = `cannot be read: ${messageOf((error as Error).cause ?? error)}`;
  return new Refusal({ place, cause, fix: 'correct it under "boot" in the inventory' });
}

function mismatch(place: string, found: string, wanted: string): Refusal {
  return new Refusal({
    place,
    cause: `its SHA-256 checksum is ${found}, and not ${wanted}`,
    fix: 'get the file again, or correct "sha256" in the inventory',
  });
}

async function* checked(place: string, sha256: string, open: () => Promise<AsyncIterable<Uint8Array>>) {
  const hash = createHash('sha256');
  try {
    for await (const chunk of await open()) {
      hash.update(chunk);
      yield chunk;
    }
  } catch (error) {
    throw unreadable(place, error);
  }
  const found = hash.digest('hex');
  if (found !== sha256) throw mismatch(place, found, sha256);
}

async function fromFile(place: string, wanted?: string): Promise<Source> {
  const hash = createHash('sha256');
  let size = 0;
  try {
    if (!(await stat(place)).isFile()) throw new Error('it is not a file');
    for await (const chunk of createReadStream(place) as AsyncIterable<Buffer>) {
      hash.update(chunk);
      size += chunk.length;
    }
    if (size === 0) throw new Error('it is empty');
  } catch (error) {
    throw unreadable(place, error);
  }
  const sha256 = hash.digest('hex');
  if (wanted && wanted !== sha256) throw mismatch(place, sha256, wanted);
  const open = () => Promise.resolve(createReadStream(place));
  return { place, sha256, size: () => Promise.resolve(size), read: () => checked(place, sha256, open) };
}

function fromUrl(url: string, sha256: string): Source {
  // A query may hold a token.
  const place = url.replace(/\?.*/, '');
  async function get() {
    const patience = new AbortController();
    const clock = setTimeout(() => patience.abort(new Error('no answer')), ANSWER_SECONDS * 1000);
    try {
      const response = await fetch(url, {
        headers: { 'accept-encoding': 'identity' },
        signal: patience.signal,
      });
      if (!response.ok || !response.body) throw new Error(`the server answers ${response.status}`);
      return { body: response.body, length: response.headers.get('content-length') };
    } catch (error) {
      throw unreadable(place, error);
    } finally {
      clearTimeout(clock);
    }
  }
  return {
    place,
    sha256,
    // Not HEAD, which a signed URL may refuse.
    async size() {
      const { body, length } = await get();
      await body.cancel();
      return length ? Number(length) : undefined;
    },
    read: () => checked(place, sha256, async () => (await get()).body),
  };
}

export async function imageSource(inventoryPath: string, { file, url, sha256 }: Image): Promise<Source> {
  return url ? fromUrl(url, sha256!) : fromFile(besideInventory(inventoryPath, file!), sha256);
}

/** A node's own file if the folder has one, or else the one that openshift-install writes for its role. */
export function ignitionPath(folder: string, name: string, role: string): string {
  const own = join(folder, `${name}.ign`);
  const kind = { bootstrap: 'bootstrap', 'control-plane': 'master' }[role] ?? 'worker';
  // A control-plane node that is named "worker" must not become one.
  return !['master', 'worker'].includes(name) && existsSync(own) ? own : join(folder, `${kind}.ign`);
}

function isIgnition(text: string): boolean {
  try {
    return isMapping(valueAt(JSON.parse(text), ['ignition']));
  } catch {
    // The parser's message would quote the file.
    return false;
  }
}

/** The installer wipes the disk before Ignition reads the file, so a bad one is refused here. */
export async function ignitionSource(path: string): Promise<Source> {
  const source = await fromFile(path);
  if ((await source.size())! <= IGNITION_LIMIT && isIgnition(await readFile(path, 'utf8'))) return source;
  throw new Refusal({
    place: path,
    cause:
      'is not an ignition file: JSON of at most 16 MB, without a byte order mark, that has the key "ignition"',
    fix: 'use the file as "openshift-install create ignition-configs" wrote it',
  });
}
