// Reads the log of a login by the system's ssh. The ssh of each jump host writes to it too, one after the other.
import type { Refusal } from '../../lib/errors.ts';
import { sh } from '../../openbsd/shell.ts';
import { knownName } from '../known-hosts.ts';
import {
  changedKey,
  type HostKey,
  hostKeyRefused,
  loginRefused,
  NO_TERMINAL,
  revokedKey,
  unknownKey,
  unreachable,
} from '../refusals.ts';
import type { Settings } from '../settings.ts';

/** Lines that explain no failure. */
const CHATTER =
  /^(debug\d: |OpenSSH_|Authenticated |Warning: Permanently added|\*\* |Transferred: |Bytes per |@|\s*$)/;
const KEPT_LINES = 30;

export class Log {
  /** The key of each host on the way, and the number of hops from there to the gateway. */
  readonly hostKeys: (HostKey & { hops: number })[] = [];
  /** The hosts that have yet to let us in, nearest first. */
  readonly #ahead: Settings[] = [];
  readonly #credentials = new Map<string, string>();
  #complaints: string[] = [];
  #recognised = false;

  constructor(gateway: Settings) {
    for (let host: Settings | undefined = gateway; host; host = host.jump) this.#ahead.unshift(host);
  }

  /** The host that ssh is now logging in to. */
  get host(): Settings {
    return this.#ahead[0]!;
  }

  /** What became of each credential. */
  get notes(): string[] {
    return [...this.#credentials].map((pair) => pair.join(': '));
  }

  get lastComplaint(): string | undefined {
    return this.#complaints.at(-1);
  }

  note(credential: string, outcome: string): void {
    this.#credentials.set(credential, outcome);
  }

  read(line: string): void {
    const [, type, fingerprint] =
      /^debug1: Server host (?:key|certificate): (\S+) (SHA256:[\w+/]+)/.exec(line) ?? [];
    if (type && fingerprint) this.hostKeys.push({ type, fingerprint, hops: this.#ahead.length - 1 });

    const [, event, key] =
      /^debug1: (Offering public|Server accepts) key: (.*?) \S+ SHA256:/.exec(line) ?? [];
    if (key !== undefined)
      this.note(key, event === 'Offering public' ? 'refused' : 'accepted, but not enough');
    if (event === 'Server accepts') this.#recognised = true;

    if (!CHATTER.test(line)) this.#complaints = [...this.#complaints.slice(-KEPT_LINES), line];
    if (line.startsWith('Authenticated to ')) {
      if (this.#ahead.length > 1) this.#ahead.shift();
      this.#credentials.clear();
      this.#complaints = [];
      this.#recognised = false;
    }
  }

  /** Why ssh gave up. */
  refusal(triedPasswords: boolean): Refusal {
    const { host } = this;
    const text = this.#complaints.join('\n');
    const key = this.hostKeys.at(-1);
    if (key && /^Host key verification failed|revoked (by|keys) file/m.test(text))
      return this.#keyRefusal(key, text);

    const [denied, methods] = /Permission denied \((.*)\)|Too many authentication failures/.exec(text) ?? [];
    if (denied) {
      const skipped =
        !triedPasswords && /password|keyboard/.test(methods ?? '') ? [NO_TERMINAL.password] : [];
      const others = this.#complaints.filter((line) =>
        /^(no such identity|Load key|sign_and_send_pubkey)/.test(line),
      );
      const reason = methods ? `the host takes ${methods.replaceAll(',', ', ')}` : denied;
      return loginRefused(host, reason, [...this.notes, ...others, ...skipped], this.#recognised);
    }
    const [first = 'ssh ended without saying why', ...rest] = this.#complaints;
    return unreachable(host, first.replace(/^ssh: (connect to host \S+ port \d+: )?/, ''), rest.join('\n'));
  }

  #keyRefusal(key: HostKey, text: string): Refusal {
    const { host } = this;
    const [revoked, list] = /revoked by file (.*)|marked as revoked/.exec(text) ?? [];
    if (revoked) return revokedKey(host, key, `in ${list ?? 'known_hosts'}`);
    const [, file, line] = /^Offending \S+ key in (.*):(\d+)$/m.exec(text) ?? [];
    if (file) return changedKey(host, key, { name: knownName(host), file, line: Number(line) });
    const [fault] =
      /^(Error checking|Certificate invalid|Bad server host key|KnownHostsCommand|Offending).*/m.exec(text) ??
      [];
    if (fault) return hostKeyRefused(host, key, `ssh refuses the host key: ${fault}`);
    return unknownKey(host, key, sh`ssh -o StrictHostKeyChecking=ask ${host.given} ${host.alias} true`);
  }
}
