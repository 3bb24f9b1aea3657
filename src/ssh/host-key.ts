import { execFileSync } from 'node:child_process';
import { lookup } from 'node:dns/promises';
import type { ServerHostKeyAlgorithm } from 'ssh2';
import { messageOf, Refusal } from '../lib/errors.ts';
import { sh } from '../openbsd/shell.ts';
import type { Attempt } from './attempt.ts';
import { expandTokens } from './config-file.ts';
import { appendKey, findKeys, fingerprint, keysIn, keyType, type KnownKey } from './known-hosts.ts';
import { isTooShort, typeSigning } from './restrictions.ts';
import { isRevoked } from './revoked.ts';
import type { Settings } from './settings.ts';

const NEW_KEY = 'give the host a new key from its console';

/** Verifies a host's key, and requires the same key on every later connection. */
export class HostKeyCheck {
  readonly #settings: Settings;
  /** What known_hosts calls the host. */
  readonly #name: string;
  #accepted: Buffer | undefined;

  constructor(settings: Settings) {
    const { hostKeyAlias, hostName, port } = settings;
    this.#settings = settings;
    this.#name = hostKeyAlias ?? (port === 22 ? hostName : `[${hostName}]:${port}`).toLowerCase();
  }

  /** Types that we hold a key of come first, or the host would show one that we cannot check. */
  algorithms(): ServerHostKeyAlgorithm[] {
    const keys = this.#accepted ? [this.#accepted] : plain(this.#find(this.#name)).map(({ key }) => key);
    const types = keys.map(keyType);
    const allowed = this.#settings.hostKeyAlgorithms;
    return [...new Set([...allowed.filter((name) => types.includes(typeSigning(name))), ...allowed])];
  }

  async verify(key: Buffer, attempt: Attempt): Promise<void> {
    if (this.#accepted) {
      if (this.#accepted.equals(key)) return;
      throw this.#refusal('the host key has changed since the first connection', key);
    }
    this.#refuseForbidden(key);
    await this.#checkAddress(key);
    if (!this.#isKnown(key)) {
      if (!(await this.#isApproved(key, attempt))) throw this.#unknown(key);
      if (!this.#isKnown(key)) this.#record(key);
    }
    this.#accepted = key;
  }

  #refuseForbidden(key: Buffer): void {
    const { requiredRsaSize, revokedHostKeys } = this.#settings;
    if (isTooShort(key, this.#settings))
      throw this.#refusal(
        `the host key has fewer than the ${requiredRsaSize} bits of RequiredRSASize`,
        key,
        NEW_KEY,
      );
    for (const file of revokedHostKeys) {
      try {
        if (!isRevoked(file, key)) continue;
      } catch (error) {
        const cause = `cannot tell from ${file} whether the host key is revoked: ${messageOf(error)}`;
        throw this.#refusal(cause, key, 'fix that file, or RevokedHostKeys in ssh_config');
      }
      throw this.#refusal(`the host key is revoked in ${file}`, key, NEW_KEY);
    }
  }

  async #checkAddress(key: Buffer): Promise<void> {
    const { checkHostIp, hostName, port, family } = this.#settings;
    if (!checkHostIp) return;
    const { address } = await lookup(hostName, { family });
    const name = port === 22 ? address : `[${address}]:${port}`;
    const entries = plain(this.#find(name)).filter((entry) => keyType(entry.key) === keyType(key));
    if (!entries[0] || entries.some((entry) => entry.key.equals(key))) return;
    throw this.#refusal(
      `the host key is not the one for ${address} at ${entries[0].file}:${entries[0].line}`,
      key,
    );
  }

  #askCommand(key: Buffer): KnownKey[] {
    const { knownHostsCommand, tokens } = this.#settings;
    if (knownHostsCommand.length === 0) return [];
    const about = {
      H: this.#name,
      I: 'HOSTNAME',
      t: keyType(key),
      f: fingerprint(key),
      K: key.toString('base64'),
    };
    const [program = '', ...args] = knownHostsCommand.map((word) =>
      expandTokens(word, { ...tokens, ...about }),
    );
    try {
      return keysIn(
        execFileSync(program, args, { encoding: 'utf8', stdio: 'pipe' }),
        'KnownHostsCommand',
        this.#name,
      );
    } catch (error) {
      throw this.#refusal(`KnownHostsCommand failed: ${messageOf(error)}`, key, 'fix it in ssh_config');
    }
  }

  #find(name: string): KnownKey[] {
    return findKeys([...this.#settings.userKnownHosts, ...this.#settings.globalKnownHosts], name);
  }

  /** Throws if known_hosts speaks against the key. */
  #isKnown(key: Buffer): boolean {
    const same = (entry: KnownKey) => entry.key.equals(key);
    const entries = [...this.#find(this.#name), ...this.#askCommand(key)];
    // As in ssh, an entry without a port vouches for a key on every port.
    const portless = this.#name.startsWith('[') ? this.#find(this.#settings.hostName) : [];

    const revoked = [...entries, ...portless].find((entry) => entry.marker === '@revoked' && same(entry));
    if (revoked) {
      const cause = `the host key is revoked at ${revoked.file}:${revoked.line}`;
      throw this.#refusal(cause, key, NEW_KEY);
    }
    if (plain(entries).some(same)) return true;
    const [old] = plain(entries);
    if (!old) return plain(portless).some(same);
    throw this.#refusal(
      `the host key has changed from the one at ${old.file}:${old.line}; someone may be intercepting`,
      key,
      `${compareOnConsole(key)}; only if they agree, run\n` + sh`ssh-keygen -f ${old.file} -R ${this.#name}`,
    );
  }

  async #isApproved(key: Buffer, attempt: Attempt): Promise<boolean> {
    const policy = this.#settings.unknownHostKey;
    if (policy !== 'ask' || !attempt.canAsk) return policy === 'accept';
    // While we waited for the terminal, the user may have approved this key for another connection.
    return attempt.ask(
      async (prompts) =>
        this.#isKnown(key) || prompts.trustHostKey(this.#name, keyType(key), fingerprint(key)),
    );
  }

  #record(key: Buffer): void {
    const [file] = this.#settings.userKnownHosts;
    try {
      if (file) appendKey(file, this.#name, key, this.#settings.hashKnownHosts);
    } catch (error) {
      const cause = `cannot record the host key: ${messageOf(error)}`;
      throw this.#refusal(cause, key, `make ${file} writable, or set UserKnownHostsFile`);
    }
  }

  #unknown(key: Buffer): Refusal {
    const [file = '~/.ssh/known_hosts'] = this.#settings.userKnownHosts;
    const certified = this.#find(this.#name).some(({ marker }) => marker === '@cert-authority');
    return this.#refusal(
      `the host key is not known${certified ? ', and host certificates (@cert-authority) are not supported' : ''}`,
      key,
      `${compareOnConsole(key)}; if they agree, approve it on a terminal, or run\n` +
        sh`echo ${`${this.#name} ${keyType(key)} ${key.toString('base64')}`} >> ${file}`,
    );
  }

  #refusal(cause: string, key: Buffer, fix = compareOnConsole(key)): Refusal {
    return new Refusal({
      place: this.#settings.alias,
      cause,
      detail: `${keyType(key)} ${fingerprint(key)}`,
      fix,
    });
  }
}

function plain(entries: KnownKey[]): KnownKey[] {
  return entries.filter(({ marker }) => !marker);
}

function compareOnConsole(key: Buffer): string {
  const kind = /ed25519|ecdsa|rsa/.exec(keyType(key))?.[0];
  return `compare it with \`ssh-keygen -lf /etc/ssh/ssh_host_${kind}_key.pub\` on the console`;
}
