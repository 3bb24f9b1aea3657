// Chooses between the built-in client, which is for the plain case, and the system's ssh.
import type { Attempt } from './attempt.ts';
import { whyNotBuiltin } from './builtin/limits.ts';
import { BuiltinSsh } from './builtin/login.ts';
import type { Settings } from './settings.ts';
import { SystemSsh } from './system/login.ts';
import { type Link, NoCommonAlgorithm, type Transport } from './transport.ts';
import type { ConnectOptions } from './types.ts';

export class ChosenTransport implements Transport {
  readonly #settings: Settings;
  readonly #options: ConnectOptions;
  #chosen: Promise<BuiltinSsh | SystemSsh> | undefined;

  constructor(settings: Settings, options: ConnectOptions) {
    this.#settings = settings;
    this.#options = options;
  }

  async logIn(attempt: Attempt): Promise<Link> {
    const transport = await (this.#chosen ??= this.#choose());
    try {
      return await transport.logIn(attempt);
    } catch (error) {
      // This is the only second try. It may come in the middle of a run, if a task has tightened sshd_config.
      if (!(error instanceof NoCommonAlgorithm)) throw error;
      const system = this.#system(`the built-in client found ${error.message}`, transport.fingerprints);
      this.#chosen = Promise.resolve(system);
      return system.logIn(attempt);
    }
  }

  async #choose(): Promise<BuiltinSsh | SystemSsh> {
    const reason = await whyNotBuiltin(this.#settings);
    if (reason) return this.#system(reason, []);
    this.#options.trace?.(
      `${this.#settings.alias}: using the built-in client, as nothing calls for the system's ssh`,
    );
    return new BuiltinSsh(this.#settings);
  }

  #system(reason: string, fingerprints: string[]): SystemSsh {
    this.#options.trace?.(`${this.#settings.alias}: using the system's ssh, as ${reason}`);
    return new SystemSsh(this.#settings, fingerprints, this.#options.announce);
  }
}
