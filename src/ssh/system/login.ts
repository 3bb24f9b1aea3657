import { existsSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { createInterface } from 'node:readline';
import { Failure, messageOf, Refusal } from '../../lib/errors.ts';
import type { Attempt } from '../attempt.ts';
import { swappedKey, unreachable } from '../refusals.ts';
import type { Settings } from '../settings.ts';
import type { Link, Transport } from '../transport.ts';
import type { ConnectOptions } from '../types.ts';
import { Answers } from './answers.ts';
import { masterArguments, throughMaster } from './arguments.ts';
import { serveAskpass } from './askpass.ts';
import { startSsh } from './child.ts';
import { Log } from './log.ts';
import { PATIENCE_SECONDS, sessionsInTurn } from './master.ts';

const TOUCH_SECONDS = 30;
/** A socket's path holds about 100 bytes, and we and ssh add 40 to this. */
const LONGEST_TMPDIR = 60;

/** Logs in with the system's ssh. Each connection is a master of our own, and each session a client of it. */
export class SystemSsh implements Transport {
  /** The fingerprints that the first login saw: the gateway's, then those of the jump host before it, and so on. */
  readonly #pinned: Set<string>[];
  readonly #settings: Settings;
  readonly #announce: ConnectOptions['announce'];
  readonly #passwords = new Map<string, string>();

  constructor(settings: Settings, fingerprint: string | undefined, announce: ConnectOptions['announce']) {
    this.#settings = settings;
    this.#pinned = fingerprint ? [new Set([fingerprint])] : [];
    this.#announce = announce;
  }

  logIn(attempt: Attempt): Promise<Link> {
    return this.#logIn(this.#settings, attempt, new Log(this.#settings));
  }

  /** Returns undefined if the jump host's master at `socket` does not even lead to a host key. */
  async logInThrough(socket: string, attempt: Attempt): Promise<Link | undefined> {
    const settings = throughMaster(this.#settings, socket);
    const log = new Log(settings);
    const patience = setTimeout(() => log.hostKeys.length > 0 || attempt.close(), PATIENCE_SECONDS * 1000);
    try {
      return await this.#logIn(settings, attempt, log);
    } catch (error) {
      attempt.close();
      if (log.hostKeys.length > 0) throw error;
      return undefined;
    } finally {
      clearTimeout(patience);
    }
  }

  async #logIn(settings: Settings, attempt: Attempt, log: Log): Promise<Link> {
    try {
      const link = await Promise.race([this.#startMaster(settings, attempt, log), attempt.expired]);
      this.#checkHostKeys(log);
      for (const { hops, fingerprint } of log.hostKeys) (this.#pinned[hops] ??= new Set()).add(fingerprint);
      return link;
    } catch (error) {
      throw error instanceof Failure ? error : unreachable(log.host, messageOf(error));
    }
  }

  #startMaster(settings: Settings, attempt: Attempt, log: Log): Promise<Link> {
    return new Promise((resolve, reject) => {
      const directory = privateDirectory();
      const socket = `${directory}/master`;
      const answers = new Answers(attempt, log, this.#passwords);
      const answer = async (question: string) => {
        this.#checkHostKeys(log);
        return answers.to(question);
      };
      const env = serveAskpass(`${directory}/askpass`, attempt, answer, reject);
      const passwords = attempt.canAsk || this.#passwords.size > 0;
      const master = startSsh(masterArguments(settings, socket, passwords), attempt, directory, env);

      createInterface(master.stderr).on('line', (line) => {
        log.read(line);
        if (!/^debug1: Server accepts key: .* \S+-SK(-CERT)? SHA256:/.test(line)) return;
        this.#announce?.(`${log.host.alias}: touch your security key to log in`);
        attempt.startClock(TOUCH_SECONDS);
      });
      const lost = master.ended.then(() => `the connection broke: ${log.lastComplaint ?? 'ssh has ended'}`);
      const exec = sessionsInTurn(socket, attempt);
      // ssh closes its standard output once it has logged in and listens at the socket, or else when it exits.
      master.stdout.resume().on('end', () => {
        if (existsSync(socket)) setImmediate(resolve, { exec, lost });
      });
      void master.ended.then(() => reject(log.refusal(passwords)));
    });
  }

  /** ssh has checked the keys against known_hosts, which may hold several for a host, or be /dev/null. */
  #checkHostKeys(log: Log): void {
    const other = log.hostKeys.find(
      ({ hops, fingerprint }) => this.#pinned[hops]?.has(fingerprint) === false,
    );
    if (other) throw swappedKey(log.host, other);
  }
}

function privateDirectory(): string {
  const parent = tmpdir().length > LONGEST_TMPDIR ? '/tmp' : tmpdir();
  try {
    return mkdtempSync(`${parent}/ocpgw-ssh-`);
  } catch (error) {
    const cause = `cannot make a directory for ssh's control socket: ${messageOf(error)}`;
    throw new Refusal({ cause, fix: 'set TMPDIR to a directory that you can write to' });
  }
}
