import type { Duplex } from 'node:stream';
import { NodeSSH } from 'node-ssh';
import type { Client } from 'ssh2';
import { Failure, messageOf, Refusal } from '../lib/errors.ts';
import type { Attempt } from './attempt.ts';
import { Authentication, type Credential } from './authentication.ts';
import { HostKeyCheck } from './host-key.ts';
import type { Settings } from './settings.ts';
import { dial, forward, proxy } from './transport.ts';

const FIXES: Record<string, string> = {
  ENOTFOUND: 'correct the name, or give an address',
  EAI_AGAIN: 'check your resolver, or give an address',
  ECONNREFUSED: 'check the port, and `rcctl check sshd` on the console',
  ETIMEDOUT: 'check the address, the route to it, and that pf lets you in',
  EHOSTUNREACH: 'check the address and the route to it',
  ENETUNREACH: 'check the address and the route to it',
};

/** A gateway or a jump host. It remembers the host key and the credentials of its first login. */
export class SshServer {
  readonly settings: Settings;
  readonly #jump: SshServer | undefined;
  readonly #hostKey: HostKeyCheck;
  #proven: Credential[] | undefined;

  constructor(settings: Settings) {
    this.settings = settings;
    this.#jump = settings.jump && new SshServer(settings.jump);
    this.#hostKey = new HostKeyCheck(settings);
  }

  async logIn(attempt: Attempt): Promise<Client> {
    const jump = await this.#jump?.logIn(attempt);
    const authentication = new Authentication(this.settings, attempt, this.#proven);
    try {
      const login = this.#reach(jump, attempt).then((sock) => this.#handshake(sock, authentication, attempt));
      const client = await Promise.race([login, attempt.expired]);
      this.#proven = authentication.proven;
      return client;
    } catch (error) {
      if (error instanceof Failure) throw error;
      throw authentication.hasBegun
        ? await authentication.refusal(messageOf(error))
        : this.#unreachable(error);
    }
  }

  async #reach(jump: Client | undefined, attempt: Attempt): Promise<Duplex> {
    const { proxyCommand } = this.settings;
    if (jump) return forward(jump, this.settings);
    return proxyCommand ? proxy(proxyCommand, attempt) : dial(this.settings, attempt);
  }

  #handshake(sock: Duplex, authentication: Authentication, attempt: Attempt): Promise<Client> {
    return new Promise((resolve, reject) => {
      const ssh = new NodeSSH();
      const ready = ssh.connect({
        sock,
        username: this.settings.user,
        readyTimeout: 0,
        algorithms: { ...this.settings.algorithms, serverHostKey: this.#hostKey.algorithms() },
        hostVerifier: (key: Buffer, accept: (valid: boolean) => void) => {
          this.#hostKey
            .verify(key, attempt)
            .then(() => accept(true))
            .catch(reject);
        },
        authHandler: authentication.handler(reject),
      });
      const client = ssh.connection as Client;
      // This listener stays for good: without one, a reset would crash the process.
      client.on('error', reject);
      attempt.onClose(() => ssh.dispose());
      ready.then(() => resolve(client), reject);
    });
  }

  #unreachable(error: unknown): Refusal {
    const { alias, hostName, port, jump } = this.settings;
    const { code = '' } = error as NodeJS.ErrnoException;
    return new Refusal({
      place: alias,
      cause: `cannot connect to ${hostName} port ${port}${jump ? ` through ${jump.alias}` : ''}: ${messageOf(error) || code}`,
      fix:
        FIXES[code] ??
        `see whether \`ssh -v ${alias}\` gets further; after failed logins, sshd turns an address away for up to 10 minutes`,
    });
  }
}
