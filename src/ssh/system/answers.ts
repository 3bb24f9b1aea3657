// What to tell the system's ssh when it asks. The user answers each question once, and later logins get the same answer.
import type { Attempt } from '../attempt.ts';
import { loginRefused, NO_TERMINAL } from '../refusals.ts';
import type { Log } from './log.ts';

/** Passphrases, PINs and approved host keys hold for every gateway. */
const shared = new Map<string, string>();

/** The answers for one login. `passwords` are the gateway's own, and outlast the login. */
export class Answers {
  readonly #attempt: Attempt;
  readonly #log: Log;
  readonly #passwords: Map<string, string>;
  /** The last answer to each question of each host on the way. ssh repeats a question only if that was wrong. */
  readonly #given = new Map<string, string>();

  constructor(attempt: Attempt, log: Log, passwords: Map<string, string>) {
    this.#attempt = attempt;
    this.#log = log;
    this.#passwords = passwords;
  }

  async to(question: string): Promise<string> {
    if (question.includes('continue connecting (yes/no')) return this.#trust(question);
    const [, kind, path] = /^Enter (passphrase|PIN) for (?:\S+ )?key '?(.*?)'?: $/.exec(question) ?? [];
    if (kind) {
      const secret = await this.#secret(
        shared,
        question,
        `${kind === 'PIN' ? kind : 'Passphrase'} for ${path}`,
      );
      if (!secret)
        this.#log.note(path!, this.#attempt.canAsk ? `no ${kind} was given` : NO_TERMINAL.passphrase);
      return secret;
    }
    const [, account] = /^\(?(\S+@\S+?)(?:'s|\)) password: ?$/i.exec(question) ?? [];
    const password = await this.#secret(
      this.#passwords,
      question,
      account ? `Password for ${account}` : question.trim(),
    );
    // ssh would send an empty password, and sshd would count that against us.
    if (!password) throw loginRefused(this.#log.host, 'no password was given', this.#log.notes, false);
    return password;
  }

  /** Only a key that is wholly unknown may be approved. ssh also asks about one that conflicts with a known key. */
  async #trust(question: string): Promise<string> {
    const pattern =
      /^The authenticity of host '(\S+) .*can't be established\.\n(\S+) key fingerprint is:? (SHA256:[\w+/]+)/;
    const [, host = '', type = '', fingerprint] = pattern.exec(question) ?? [];
    if (!fingerprint) return 'no';
    const key = `${host} ${fingerprint}`;
    if (!shared.has(key) && this.#attempt.canAsk) {
      await this.#attempt.ask(async (prompts) => {
        if (!shared.has(key) && (await prompts.trustHostKey(host, type, fingerprint))) shared.set(key, 'yes');
      });
    }
    return shared.get(key) ?? 'no';
  }

  /** Returns an empty string if there is no answer to be had. */
  async #secret(memory: Map<string, string>, question: string, wording: string): Promise<string> {
    const turn = `${this.#log.host.alias} ${question}`;
    const untried = () => (memory.get(question) === this.#given.get(turn) ? undefined : memory.get(question));
    let secret = untried();
    if (!secret && this.#attempt.canAsk) {
      // While we waited for the terminal, the user may have answered this for another connection.
      secret = await this.#attempt.ask(async (prompts) => {
        const typed = untried() || (await prompts.secret(wording));
        memory.set(question, typed);
        return typed;
      });
    }
    this.#given.set(turn, secret ?? '');
    return secret ?? '';
  }
}
