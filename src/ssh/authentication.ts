import ssh2, { type AnyAuthMethod, type AuthHandlerMiddleware, type ParsedKey } from 'ssh2';
import { Interrupted, messageOf, Refusal } from '../errors.ts';
import type { Attempt } from './attempt.ts';
import { identities, unusableIdentities, type Identity } from './identities.ts';
import type { Settings } from './settings.ts';

const PASSWORD_TRIES = 3;

export type Credential =
  Identity | { name: string; password: string; method: 'password' | 'keyboard-interactive' };

/** Offers credentials one by one, all on one connection: sshd penalises each connection that fails. */
export class Authentication {
  readonly #settings: Settings;
  readonly #attempt: Attempt;
  readonly #candidates: Iterator<Credential> | AsyncIterator<Credential>;
  readonly #notes: string[] = [];
  /** More than one if the host has AuthenticationMethods. */
  readonly #accepted: Credential[] = [];
  #current: Credential | undefined;
  /** What the host takes. Asking first would cost a round trip, and it nearly always takes keys. */
  #methods = ['publickey'];

  constructor(settings: Settings, attempt: Attempt, proven: Credential[] | undefined) {
    this.#settings = settings;
    this.#attempt = attempt;
    this.#candidates = proven?.values() ?? this.#discover();
  }

  /** Once logged in: what it took. */
  get proven(): Credential[] {
    return [...this.#accepted, this.#current ?? []].flat();
  }

  get hasBegun(): boolean {
    return this.#notes.length > 0;
  }

  handler(fail: (error: unknown) => void): AuthHandlerMiddleware {
    return (methods: string[] | null, partial, offer) => {
      const advance = (outcome: string) => {
        if (this.#current) this.#notes.push(`${this.#current.name}: ${outcome}`);
        this.#current = undefined;
        this.#next(giveUp).then(offer).catch(fail);
      };
      const giveUp = (error: unknown) =>
        error instanceof Interrupted ? fail(error) : advance(messageOf(error));

      if (methods) this.#methods = methods;
      if (partial && this.#current) this.#accepted.push(this.#current);
      advance(partial ? 'accepted, but not enough' : 'refused');
    };
  }

  async refusal(reason = `it takes ${this.#methods.join(', ')}`): Promise<Refusal> {
    const { alias, user } = this.#settings;
    const notes = [...this.#notes, ...(await unusableIdentities(this.#settings))];
    return new Refusal({
      place: alias,
      cause: `cannot log in as ${user} (${reason})`,
      detail: notes.join('\n') || 'no key was found in ~/.ssh or in an agent',
      fix:
        `put a plain ed25519, ECDSA or RSA key into ~${user}/.ssh/authorized_keys (ssh-copy-id does), and name it\n` +
        'with identityFile in the inventory or IdentityFile in ~/.ssh/config',
    });
  }

  async #next(giveUp: (error: unknown) => void): Promise<AnyAuthMethod> {
    const username = this.#settings.user;
    const candidate = await this.#candidates.next();
    if (candidate.done) throw await this.refusal();
    const credential = (this.#current = candidate.value);

    if (credential === PROBE) return { type: 'none', username };
    if ('sign' in credential) return { type: 'agent', username, agent: soleKeyAgent(credential, giveUp) };
    const { method, password } = credential;
    if (method === 'password') return { type: method, username, password };
    return {
      type: method,
      username,
      prompt: (_name, _text, _language, asked, reply) => reply(asked.map(() => password)),
    };
  }

  async *#discover(): AsyncGenerator<Credential> {
    const { alias, user } = this.#settings;
    let offered = false;
    for await (const identity of identities(this.#settings, this.#attempt, this.#notes)) {
      if (!this.#methods.includes('publickey')) break;
      offered = true;
      yield identity;
    }
    if (!offered) yield PROBE;

    for (let tries = 0; tries < PASSWORD_TRIES; tries++) {
      const method = (['password', 'keyboard-interactive'] as const).find((name) =>
        this.#methods.includes(name),
      );
      if (!method) return;
      if (!this.#attempt.canAsk) {
        this.#notes.push('password: not asked for, as there is no terminal');
        return;
      }
      const password = await this.#attempt.ask((prompts) => prompts.secret(`Password for ${user}@${alias}`));
      if (!password) return;
      yield { name: 'password', method, password };
    }
  }
}

/** Asks the host what it takes. */
const PROBE: Credential = {
  name: 'no key (none found in ~/.ssh or in an agent)',
  method: 'password',
  password: '',
};

/** Through an agent ssh2 shows the public key first, and needs a signature only if the host accepts it. */
function soleKeyAgent(identity: Identity, giveUp: (error: unknown) => void): ssh2.BaseAgent<ParsedKey> {
  return Object.assign(Object.create(ssh2.BaseAgent.prototype) as ssh2.BaseAgent<ParsedKey>, {
    getIdentities: (reply: ssh2.IdentityCallback<ParsedKey>) => reply(null, [identity.publicKey]),
    sign(_key: ParsedKey, data: Buffer, { hash }: ssh2.SigningRequestOptions, reply: ssh2.SignCallback) {
      // An error handed to ssh2 would end the login, when the next key may yet do.
      identity
        .sign(data, hash)
        .then((signature) => reply(null, signature))
        .catch(giveUp);
    },
  });
}
