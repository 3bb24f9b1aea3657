// A plan names its scripts, file contents and secrets by their digests. They wait here until the run needs them.
import { createHash } from 'node:crypto';
import type { FileState } from '../../openbsd/files.ts';
import type { Change } from '../modules/module.ts';
import type { Secrets } from './manifest.ts';

export function sha256(content: Buffer | string): string {
  return createHash('sha256').update(content).digest('hex');
}

function digestOfChange({ file, ...rest }: Change): string {
  const digested = (state: FileState | undefined) => state && { ...state, content: sha256(state.content) };
  return sha256(
    JSON.stringify([rest, file && { ...file, before: digested(file.before), after: digested(file.after) }]),
  );
}

export class Payloads {
  private readonly changes = new Map<string, Change>();
  private readonly secretSets = new Map<string, Secrets>();

  keepChange(change: Change): string {
    const digest = digestOfChange(change);
    this.changes.set(digest, change);
    return digest;
  }

  keepSecrets(secrets: Secrets): string {
    const digest = sha256(JSON.stringify(secrets));
    this.secretSets.set(digest, secrets);
    return digest;
  }

  change(digest: string): Change {
    return found(this.changes.get(digest));
  }

  secrets(digest: string): Secrets {
    return found(this.secretSets.get(digest));
  }
}

function found<T>(payload: T | undefined): T {
  if (payload === undefined) throw new Error('this plan was not made over this connection');
  return payload;
}
