// Chooses between the built-in client, which is for the plain case, and the system's ssh.
import { Attempt } from './attempt.ts';
import { whyNotBuiltin } from './builtin/limits.ts';
import { BuiltinSsh } from './builtin/login.ts';
import { rootShellCommand } from './doas.ts';
import type { Settings } from './settings.ts';
import { SystemSsh } from './system/login.ts';
import { borrowMaster, controlSocket } from './system/master.ts';
import { type Link, NoCommonAlgorithm, type Transport } from './transport.ts';
import type { ConnectOptions, Prompts } from './types.ts';

export class ChosenTransport implements Transport {
  readonly #settings: Settings;
  readonly #options: ConnectOptions;
  #chosen: Promise<BuiltinSsh | SystemSsh> | undefined;

  constructor(settings: Settings, options: ConnectOptions) {
    this.#settings = settings;
    this.#options = options;
  }

  /** A connection over a live master of the user's, either to the gateway or to its jump host. */
  async borrow(prompts: Prompts | undefined): Promise<{ link: Link; attempt: Attempt } | undefined> {
    const { alias, user, jump, connectTimeout } = this.#settings;
    const direct = await borrowMaster(this.#settings, rootShellCommand(user), this.#options);
    const socket = controlSocket(jump);
    if (direct || !socket) return direct;

    const system = this.#system(`a ControlMaster for its jump host is at ${socket}`);
    this.#chosen = Promise.resolve(system);
    const attempt = new Attempt(connectTimeout, prompts);
    const link = await system.logInThrough(socket, attempt);
    if (!link) this.#options.trace?.(`${alias}: the ControlMaster at ${socket} does not answer`);
    return link && { link, attempt };
  }

  async logIn(attempt: Attempt): Promise<Link> {
    const transport = await (this.#chosen ??= this.#choose());
    try {
      return await transport.logIn(attempt);
    } catch (error) {
      // This is the only second try. It may come in the middle of a run, if a task has tightened sshd_config.
      if (!(error instanceof NoCommonAlgorithm && transport instanceof BuiltinSsh)) throw error;
      const system = this.#system(`the built-in client found ${error.message}`, transport.fingerprint);
      this.#chosen = Promise.resolve(system);
      return system.logIn(attempt);
    }
  }

  async #choose(): Promise<BuiltinSsh | SystemSsh> {
    const reason = await whyNotBuiltin(this.#settings);
    if (reason) return this.#system(reason);
    this.#options.trace?.(
      `${this.#settings.alias}: using the built-in client, as nothing calls for the system's ssh`,
    );
    return new BuiltinSsh(this.#settings);
  }

  #system(reason: string, fingerprint?: string): SystemSsh {
    this.#options.trace?.(`${this.#settings.alias}: using the system's ssh, as ${reason}`);
    return new SystemSsh(this.#settings, fingerprint, this.#options.announce);
  }
}
