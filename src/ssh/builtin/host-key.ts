import type { ServerHostKeyAlgorithm } from 'ssh2';
import { messageOf } from '../../lib/errors.ts';
import { sh } from '../../openbsd/shell.ts';
import type { Attempt } from '../attempt.ts';
import {
  appendKey,
  findKeys,
  fingerprint,
  keyType,
  knownHostsFiles,
  type KnownKey,
  knownName,
} from '../known-hosts.ts';
import { changedKey, type HostKey, hostKeyRefused, revokedKey, swappedKey, unknownKey } from '../refusals.ts';
import { isOn, type Settings } from '../settings.ts';
import { allowed, typeSigning } from './algorithms.ts';

/** Verifies a host's key, and requires the same key on every later connection. */
export class HostKeyCheck {
  accepted: Buffer | undefined;
  readonly #settings: Settings;
  readonly #name: string;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#name = knownName(settings);
  }

  /** Types that we hold a key of come first, or the host would show one that we cannot check. */
  algorithms(): ServerHostKeyAlgorithm[] {
    const keys = this.accepted
      ? [this.accepted]
      : plain(findKeys(this.#settings, this.#name)).map(({ key }) => key);
    const types = keys.map(keyType);
    const names = allowed(this.#settings, 'hostkeyalgorithms');
    return [...new Set([...names.filter((name) => types.includes(typeSigning(name))), ...names])];
  }

  async verify(key: Buffer, attempt: Attempt): Promise<void> {
    if (this.accepted) {
      if (this.accepted.equals(key)) return;
      throw swappedKey(this.#settings, describe(key));
    }
    if (!this.#isKnown(key)) {
      const [file] = knownHostsFiles(this.#settings, 'user');
      if (!(await this.#isApproved(key, attempt))) {
        const line = `${this.#name} ${keyType(key)} ${key.toString('base64')}`;
        throw unknownKey(
          this.#settings,
          describe(key),
          sh`echo ${line} >> ${file ?? '/etc/ssh/ssh_known_hosts'}`,
        );
      }
      if (file && !this.#isKnown(key)) this.#record(key, file);
    }
    this.accepted = key;
  }

  /** Throws if known_hosts speaks against the key. */
  #isKnown(key: Buffer): boolean {
    const settings = this.#settings;
    const same = (entry: KnownKey) => entry.key.equals(key);
    const entries = findKeys(settings, this.#name);
    // As in ssh, an entry without a port vouches for a key on every port.
    const portless = this.#name.startsWith('[') ? findKeys(settings, settings.hostName) : [];

    const revoked = [...entries, ...portless].find((entry) => entry.marker === '@revoked' && same(entry));
    if (revoked) throw revokedKey(settings, describe(key), `at ${revoked.file}:${revoked.line}`);
    if (plain(entries).some(same)) return true;
    const [old] = plain(entries);
    if (old) throw changedKey(settings, describe(key), { ...old, name: this.#name });
    return plain(portless).some(same);
  }

  async #isApproved(key: Buffer, attempt: Attempt): Promise<boolean> {
    const [policy = 'ask'] = this.#settings.options.stricthostkeychecking ?? [];
    if (policy !== 'ask') return /^(accept-new|false|no|off)$/.test(policy);
    if (!attempt.canAsk) return false;
    // While we waited for the terminal, the user may have approved this key for another connection.
    return attempt.ask(
      async (prompts) =>
        this.#isKnown(key) || prompts.trustHostKey(this.#name, keyType(key), fingerprint(key)),
    );
  }

  #record(key: Buffer, file: string): void {
    try {
      appendKey(file, this.#name, key, isOn(this.#settings, 'hashknownhosts'));
    } catch (error) {
      const cause = `cannot record the host key: ${messageOf(error)}`;
      throw hostKeyRefused(
        this.#settings,
        describe(key),
        cause,
        `make ${file} writable, or set UserKnownHostsFile`,
      );
    }
  }
}

function plain(entries: KnownKey[]): KnownKey[] {
  return entries.filter(({ marker }) => !marker);
}

function describe(key: Buffer): HostKey {
  return { type: keyType(key), fingerprint: fingerprint(key) };
}
