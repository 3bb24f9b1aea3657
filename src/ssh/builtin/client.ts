// The way in to all that needs ssh2, which is loaded only when the built-in client is used.
import type { Socket } from 'node:net';
import { NodeSSH } from 'node-ssh';
import type { Client, ClientChannel } from 'ssh2';
import type { Attempt } from '../attempt.ts';
import type { Settings } from '../settings.ts';
import type { Channel, Link } from '../transport.ts';
import { allowed } from './algorithms.ts';
import type { Authentication } from './authentication.ts';
import type { HostKeyCheck } from './host-key.ts';

export { Authentication } from './authentication.ts';

export function handshake(
  sock: Socket,
  settings: Settings,
  hostKey: HostKeyCheck,
  authentication: Authentication,
  attempt: Attempt,
): Promise<Link> {
  return new Promise((resolve, reject) => {
    if (!sock.writable) throw sock.errored ?? new Error('Connection lost before handshake');
    const ssh = new NodeSSH();
    const ready = ssh.connect({
      sock,
      username: settings.user,
      readyTimeout: 0,
      keepaliveInterval: Number(settings.options.serveraliveinterval?.[0]) * 1000,
      keepaliveCountMax: Number(settings.options.serveralivecountmax?.[0]),
      algorithms: {
        kex: allowed(settings, 'kexalgorithms'),
        cipher: allowed(settings, 'ciphers'),
        hmac: allowed(settings, 'macs'),
        serverHostKey: hostKey.algorithms(),
        compress: ['none'],
      },
      hostVerifier: (key: Buffer, accept: (valid: boolean) => void) => {
        hostKey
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
    ready.then(() => resolve(linkOver(client)), reject);
  });
}

function linkOver(client: Client): Link {
  return {
    exec: (command) =>
      new Promise((resolve, reject) => {
        client.exec(command, (error, channel) => (error ? reject(error) : resolve(channelOver(channel))));
      }),
    lost: new Promise((resolve) => {
      client.on('error', (error) => resolve(`the connection broke: ${error.message}`));
      client.on('end', () => resolve('the connection was closed by the other end'));
      client.on('close', () => resolve('the connection broke'));
    }),
  };
}

function channelOver(channel: ClientChannel): Channel {
  const errorsRead = new Promise((resolve) => channel.stderr.on('end', resolve));
  const ended = new Promise<number | undefined>((resolve) => {
    let status: number | undefined;
    channel.on('exit', (code: number | null) => (status = code ?? 1));
    channel.on('error', () => resolve(undefined));
    channel.on('close', () => void errorsRead.then(() => resolve(status)));
  });
  return { stdin: channel, stdout: channel, stderr: channel.stderr, ended, close: () => channel.close() };
}
