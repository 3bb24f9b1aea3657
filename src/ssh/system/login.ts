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
import { masterArguments } from './arguments.ts';
import { serveAskpass } from './askpass.ts';
import { startSsh } from './child.ts';
import { Log } from './log.ts';
import { openSession } from './master.ts';

const TOUCH_SECONDS = 30;
/** A socket's path holds about 100 bytes, and we and ssh add 40 to this. */
const LONGEST_TMPDIR = 60;

/** Logs in with the system's ssh. Each connection is a master of our own, and each session a client of it. */
export class SystemSsh implements Transport {
  /** The host key of each host on the way, as the first login saw it. */
  fingerprints: string[];
  readonly #settings: Settings;
  readonly #announce: ConnectOptions['announce'];
  readonly #passwords = new Map<string, string>();

  constructor(settings: Settings, fingerprints: string[], announce: ConnectOptions['announce']) {
    this.#settings = settings;
    this.fingerprints = fingerprints;
    this.#announce = announce;
  }

  async logIn(attempt: Attempt): Promise<Link> {
    const log = new Log(this.#settings);
    try {
      const link = await Promise.race([this.#startMaster(attempt, log), attempt.expired]);
      this.#checkHostKeys(log);
      this.fingerprints = log.hostKeys.map(({ fingerprint }) => fingerprint);
      return link;
    } catch (error) {
      throw error instanceof Failure ? error : unreachable(log.host, messageOf(error));
    }
  }

  #startMaster(attempt: Attempt, log: Log): Promise<Link> {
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
      const master = startSsh(masterArguments(this.#settings, socket, passwords), attempt, directory, env);

      createInterface(master.stderr).on('line', (line) => {
        log.read(line);
        if (!/^debug1: Server accepts key: .* \S+-SK(-CERT)? SHA256:/.test(line)) return;
        this.#announce?.(`${log.host.alias}: touch your security key to log in`);
        attempt.startClock(TOUCH_SECONDS);
      });
      const lost = master.ended.then(() => `the connection broke: ${log.lastComplaint ?? 'ssh has ended'}`);
      const exec = (command: string) => Promise.resolve(openSession(socket, command, attempt));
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
      ({ fingerprint }, n) => fingerprint !== (this.fingerprints[n] ?? fingerprint),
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
