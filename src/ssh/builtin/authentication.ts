import ssh2, { type AnyAuthMethod, type AuthHandlerMiddleware, type ParsedKey } from 'ssh2';
import { Interrupted, messageOf, type Refusal } from '../../lib/errors.ts';
import type { Attempt } from '../attempt.ts';
import { loginRefused, NO_TERMINAL } from '../refusals.ts';
import { isOn, type Settings } from '../settings.ts';
import { allowed, typeSigning } from './algorithms.ts';
import { identities, type Identity } from './identities.ts';

const PASSWORD_TRIES = 3;
const PASSWORD_METHODS = ['password', 'keyboard-interactive'] as const;
const KEYWORDS = {
  password: 'passwordauthentication',
  'keyboard-interactive': 'kbdinteractiveauthentication',
};

export type Credential =
  | { method: 'publickey'; identity: Identity }
  | { method: (typeof PASSWORD_METHODS)[number]; password: string }
  /** Asks which login methods the host accepts. ssh2 does not report them after a key from an agent. */
  | { method: 'none' };

/** Offers credentials one by one, all on one connection: sshd penalises each connection that fails. */
export class Authentication {
  readonly #settings: Settings;
  readonly #attempt: Attempt;
  readonly #candidates: Iterator<Credential> | AsyncIterator<Credential>;
  readonly #notes: string[] = [];
  /** More than one if the host has AuthenticationMethods. */
  readonly #accepted = new Set<Credential>();
  #current: Credential | undefined;
  /** The login methods that the host accepts. We assume public keys, because asking first would cost a round trip. */
  #methods = ['publickey'];

  constructor(settings: Settings, attempt: Attempt, proven: Credential[] | undefined) {
    this.#settings = settings;
    this.#attempt = attempt;
    this.#candidates = proven?.values() ?? this.#discover();
  }

  /** The credentials that the login took. */
  get proven(): Credential[] {
    return [...new Set([...this.#accepted, this.#current ?? []].flat())];
  }

  get hasBegun(): boolean {
    return this.#notes.length > 0;
  }

  handler(fail: (error: unknown) => void): AuthHandlerMiddleware {
    return (methods: string[] | null, partial, offer) => {
      const advance = (outcome: string) => {
        const tried = this.#current;
        if (tried && tried.method !== 'none') {
          this.#notes.push(`${'identity' in tried ? tried.identity.name : 'password'}: ${outcome}`);
        }
        this.#next(giveUp).then(offer).catch(fail);
      };
      const giveUp = (error: unknown) =>
        error instanceof Interrupted ? fail(error) : advance(messageOf(error));

      const tried = this.#current;
      if (tried && tried.method !== 'publickey') {
        this.#methods = methods ?? [];
        if (partial) this.#accepted.add(tried);
      }
      advance(tried && this.#accepted.has(tried) ? 'accepted, but not enough' : 'refused');
    };
  }

  refusal(reason = `the host takes ${this.#methods.join(', ')}`): Refusal {
    return loginRefused(this.#settings, reason, this.#notes, this.#accepted.size > 0);
  }

  async #next(giveUp: (error: unknown) => void): Promise<AnyAuthMethod> {
    const username = this.#settings.user;
    const candidate = await this.#candidates.next();
    if (candidate.done) throw this.refusal();
    const credential = (this.#current = candidate.value);

    switch (credential.method) {
      case 'none':
        return { type: 'none', username };
      case 'publickey': {
        const signed = () => this.#accepted.add(credential);
        return { type: 'agent', username, agent: soleKeyAgent(credential.identity, signed, giveUp) };
      }
      case 'password':
        return { type: 'password', username, password: credential.password };
      case 'keyboard-interactive':
        return {
          type: 'keyboard-interactive',
          username,
          prompt: (_name, _text, _language, asked, reply) => reply(asked.map(() => credential.password)),
        };
    }
  }

  async *#discover(): AsyncGenerator<Credential> {
    const { alias, user } = this.#settings;
    const types = allowed(this.#settings, 'pubkeyacceptedalgorithms').map(typeSigning);
    for await (const identity of identities(this.#settings, this.#attempt, this.#notes)) {
      if (!types.includes(identity.publicKey.type)) {
        this.#notes.push(`${identity.name}: ruled out by PubkeyAcceptedAlgorithms`);
        continue;
      }
      const key: Credential = { method: 'publickey', identity };
      yield key;
      if (this.#accepted.has(key)) yield { method: 'none' };
      if (!this.#methods.includes('publickey')) break;
    }
    if (!this.hasBegun) this.#notes.push('no key was found in ~/.ssh or in an agent');
    if (this.#current?.method !== 'none') yield { method: 'none' };

    for (let tries = 0; tries < PASSWORD_TRIES; tries++) {
      const taken = PASSWORD_METHODS.filter((name) => this.#methods.includes(name));
      const method = taken.find((name) => isOn(this.#settings, KEYWORDS[name]));
      if (!method && taken.length > 0) this.#notes.push('password: ruled out by ssh_config');
      if (!method) return;
      if (!this.#attempt.canAsk) {
        this.#notes.push(NO_TERMINAL.password);
        return;
      }
      const password = await this.#attempt.ask((prompts) => prompts.secret(`Password for ${user}@${alias}`));
      if (!password) return;
      yield { method, password };
    }
  }
}

/** Through an agent ssh2 shows the public key first, and needs a signature only if the host accepts it. */
function soleKeyAgent(identity: Identity, signed: () => void, giveUp: (error: unknown) => void) {
  return Object.assign(Object.create(ssh2.BaseAgent.prototype) as ssh2.BaseAgent<ParsedKey>, {
    getIdentities: (reply: ssh2.IdentityCallback<ParsedKey>) => reply(null, [identity.publicKey]),
    sign(_key: ParsedKey, data: Buffer, { hash }: ssh2.SigningRequestOptions, reply: ssh2.SignCallback) {
      identity
        .sign(data, hash)
        .then((signature) => {
          signed();
          reply(null, signature);
        })
        // Passing the error to ssh2 would end the login, although the next key may work.
        .catch(giveUp);
    },
  });
}
