import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { Failure, messageOf } from '../../lib/errors.ts';
import type { Attempt } from '../attempt.ts';
import { fingerprint } from '../known-hosts.ts';
import { unreachable } from '../refusals.ts';
import type { Settings } from '../settings.ts';
import { type Link, NoCommonAlgorithm, type Transport } from '../transport.ts';
import type { Authentication, Credential } from './authentication.ts';
import { HostKeyCheck } from './host-key.ts';

/** Logs in with node-ssh. */
export class BuiltinSsh implements Transport {
  readonly #settings: Settings;
  readonly #hostKey: HostKeyCheck;
  #proven: Credential[] | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#hostKey = new HostKeyCheck(settings);
  }

  /** The fingerprint of the host key, once a login has accepted one. */
  get fingerprint(): string | undefined {
    return this.#hostKey.accepted && fingerprint(this.#hostKey.accepted);
  }

  async logIn(attempt: Attempt): Promise<Link> {
    const settings = this.#settings;
    let authentication: Authentication | undefined;
    const steps = async () => {
      // ssh2 is slow to load, so that happens while the gateway accepts the connection and starts an sshd for it.
      // Node dials only when this turn of its event loop is over.
      const loading = setImmediate().then(() => import('./client.ts'));
      const [socket, client] = await Promise.all([dial(settings, attempt), loading]);
      authentication = new client.Authentication(settings, attempt, this.#proven);
      const link = await client.handshake(socket, settings, this.#hostKey, authentication, attempt);
      this.#proven = authentication.proven;
      return link;
    };
    try {
      return await Promise.race([steps(), attempt.expired]);
    } catch (error) {
      if (error instanceof Failure) throw error;
      const reason = messageOf(error) || String((error as NodeJS.ErrnoException).code);
      if (authentication?.hasBegun) throw authentication.refusal(reason);
      const [, mismatch] = /^Handshake failed: (no matching .*)/.exec(reason) ?? [];
      throw mismatch ? new NoCommonAlgorithm(mismatch) : unreachable(settings, reason);
    }
  }
}

async function dial({ hostName, port, options }: Settings, attempt: Attempt): Promise<Socket> {
  const family = { inet: 4, inet6: 6 }[options.addressfamily?.[0] ?? 'any'] ?? 0;
  const socket = connect({
    host: hostName,
    port,
    family,
    localAddress: options.bindaddress?.[0],
    noDelay: true,
  });
  // The handshake reports an error that comes before it has begun.
  socket.on('error', () => {});
  attempt.onClose(() => socket.destroy());
  await once(socket, 'connect');
  return socket;
}
