import type { ParsedKey } from 'ssh2';
import { Interrupted, messageOf } from '../../lib/errors.ts';
import type { Attempt } from '../attempt.ts';
import { isOn, type Settings } from '../settings.ts';
import { agentIdentities } from './agent.ts';
import { fileIdentity } from './key-file.ts';
import { agentSocket, keyFiles } from './keys.ts';

/** A key to log in with, from a file or from the agent. */
export interface Identity {
  name: string;
  publicKey: ParsedKey;
  sign(data: Buffer, hash: 'sha1' | 'sha256' | 'sha512' | undefined): Promise<Buffer>;
}

/**
 * The keys to offer, each once. sshd allows six failures, so those that were asked for go ahead of the
 * agent's. Why a key is left out goes into `notes`.
 */
export async function* identities(
  settings: Settings,
  attempt: Attempt,
  notes: string[],
): AsyncGenerator<Identity> {
  const note = (subject: string, error: unknown) => {
    if (error instanceof Interrupted) throw error;
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    notes.push(`${subject}: ${missing ? 'no such file' : messageOf(error)}`);
    return [];
  };
  const agent = agentSocket(settings);
  const { named, defaults } = keyFiles(settings);
  const held = agent ? await agentIdentities(agent).catch((error) => note(`agent ${agent}`, error)) : [];
  const blob = ({ publicKey }: Identity) => publicKey.getPublicSSH().toString('base64');
  const offered = new Set<string>();

  function* fresh(candidates: Identity[]) {
    for (const candidate of candidates) {
      if (offered.has(blob(candidate))) continue;
      offered.add(blob(candidate));
      yield held.find((identity) => blob(identity) === blob(candidate)) ?? candidate;
    }
  }
  async function* files(paths: string[]) {
    for (const path of paths) {
      yield* fresh([await fileIdentity(path, attempt).catch((error) => note(path, error))].flat());
    }
  }

  yield* files(named);
  if (!isOn(settings, 'identitiesonly')) yield* fresh(held);
  yield* files(defaults);
}
