// The three ways to a host's sshd. Each is torn down, without waiting for the peer, when the attempt closes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { Duplex } from 'node:stream';
import type { Client } from 'ssh2';
import type { Attempt } from './attempt.ts';
import type { Settings } from './settings.ts';

export async function dial(
  { hostName, port, family, bindAddress }: Settings,
  attempt: Attempt,
): Promise<Duplex> {
  const socket = connect({ host: hostName, port, family, localAddress: bindAddress, noDelay: true });
  attempt.onClose(() => socket.destroy());
  await once(socket, 'connect');
  return socket;
}

export function forward(jump: Client, { hostName, port }: Settings): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    jump.forwardOut('127.0.0.1', 0, hostName, port, (error, channel) =>
      error ? reject(error) : resolve(channel),
    );
  });
}

export function proxy(command: string, attempt: Attempt): Duplex {
  const child = spawn(`exec ${command}`, { shell: true });
  const stream = new Duplex({ read() {}, write: (data, _, done) => child.stdin.write(data, () => done()) });
  child.stdout.on('data', (data) => stream.push(data));
  let complaint = '';
  child.stderr
    .setEncoding('utf8')
    .on('data', (text: string) => (complaint = (complaint + text).slice(-1000)));
  // A write fails only because the command has ended, and its status says more.
  child.stdin.on('error', () => {});
  child.on('error', (error) => stream.destroy(error));
  child.on('close', (status, signal) => {
    stream.destroy(
      new Error(`ProxyCommand ended with ${status ?? signal}${complaint && `: ${complaint.trim()}`}`),
    );
  });
  attempt.onClose(() => {
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
    child.kill('SIGHUP');
    child.unref();
  });
  return stream;
}
