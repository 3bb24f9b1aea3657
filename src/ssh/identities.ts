import { existsSync } from 'node:fs';
import type { ParsedKey } from 'ssh2';
import { Interrupted, messageOf } from '../lib/errors.ts';
import { agentIdentities, unusableAgentKeys } from './agent.ts';
import type { Attempt } from './attempt.ts';
import { expandHome } from './config-file.ts';
import { fileIdentity, whyUnusable } from './key-file.ts';
import type { Settings } from './settings.ts';

/** A key to log in with, from a file or from the agent. */
export interface Identity {
  name: string;
  publicKey: ParsedKey;
  sign(data: Buffer, hash: 'sha1' | 'sha256' | 'sha512' | undefined): Promise<Buffer>;
}

const DEFAULT_KEYS = ['ed25519', 'ecdsa', 'rsa', 'ed25519_sk', 'ecdsa_sk'];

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
  const { agent, identitiesOnly, identityFiles } = settings;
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

  yield* files(identityFiles);
  if (!identitiesOnly) yield* fresh(held);
  if (identityFiles.length === 0) yield* files(defaultKeys());
}

/** The keys that ssh would also have offered, but that we cannot use. */
export async function unusableIdentities({
  agent,
  certificateFiles,
  identityFiles,
}: Settings): Promise<string[]> {
  const keys = identityFiles.length > 0 ? identityFiles : defaultKeys();
  const certificates = [...certificateFiles, ...keys.map((path) => `${path}-cert.pub`)].filter(existsSync);
  const held = agent ? await unusableAgentKeys(agent) : [];
  return [
    ...certificates.map((path) => `${path}: ${whyUnusable('-cert-')}`),
    ...held.map((type) => `agent key ${type}: ${whyUnusable(type)}`),
  ];
}

function defaultKeys(): string[] {
  return DEFAULT_KEYS.map((type) => expandHome(`~/.ssh/id_${type}`)).filter(existsSync);
}
