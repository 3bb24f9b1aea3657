// Sessions over a control socket, which is either the user's or that of a master that we started.
import { existsSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { Attempt } from '../attempt.ts';
import type { Settings } from '../settings.ts';
import type { Channel, Link } from '../transport.ts';
import type { ConnectOptions } from '../types.ts';
import { clientArguments } from './arguments.ts';
import { startSsh } from './child.ts';

/** How long a master may take to open a session, which costs one round trip if its connection is alive. */
export const PATIENCE_SECONDS = 2;

function openSession(socket: string, command: string, attempt: Attempt, logLevel?: string): Channel {
  return startSsh([...clientArguments(socket, logLevel), command], attempt);
}

/** Sessions over a master of our own. sshd may have room for only one, so the rest wait until the first is open. */
export function sessionsInTurn(socket: string, attempt: Attempt): Link['exec'] {
  let first: Promise<Channel> | undefined;
  return (command) =>
    first
      ? first.then(() => openSession(socket, command, attempt))
      : (first = whenOpen(openSession(socket, command, attempt, 'DEBUG1')));
}

/** The user's control socket for this host, if there is one. Its master may be dead. */
export function controlSocket(host: Settings | undefined): string | undefined {
  return host?.options.controlpath?.find(existsSync);
}

/**
 * Uses the user's ControlMaster if it is alive. The test is to start `firstCommand`, which the caller is about to
 * ask for anyway, so it costs no round trip and no process. A plan asks for it twice, so a second is started beside it.
 */
export async function borrowMaster(
  settings: Settings,
  firstCommand: string,
  { trace }: ConnectOptions,
): Promise<{ link: Link; attempt: Attempt } | undefined> {
  const { alias } = settings;
  const socket = controlSocket(settings);
  if (!socket) return undefined;
  const attempt = new Attempt(PATIENCE_SECONDS);
  const sessions = [0, 1].map(() => whenOpen(openSession(socket, firstCommand, attempt, 'DEBUG1')));
  // sshd may have room for only one of them, which goes first.
  const opened = Promise.any(sessions.map((session, index) => session.then(() => index)));
  const first = await Promise.race([opened, attempt.expired]).catch(() => undefined);
  if (first === undefined) {
    attempt.close();
    trace?.(`${alias}: the ControlMaster at ${socket} does not answer`);
    return undefined;
  }
  trace?.(`${alias}: using the system's ssh, as a ControlMaster is alive at ${socket}`);

  const unused = [sessions[1 - first], sessions[first]];
  const exec = (command: string) =>
    Promise.resolve((command === firstCommand && unused.pop()) || openSession(socket, command, attempt));
  // The master is not our child. If it ends, each session ends by itself.
  return { link: { exec, lost: new Promise(() => {}) }, attempt };
}

/** Waits for ssh to log that the gateway has opened the session. Returns the channel without that log. */
function whenOpen(channel: Channel): Promise<Channel> {
  return new Promise((resolve, reject) => {
    let text = '';
    function read(chunk: Buffer): void {
      text += chunk.toString('latin1');
      if (!/master session id: .*\r?\n/.test(text)) return;
      const stderr = new PassThrough();
      stderr.write(text.replace(/debug1: .*\r?\n/g, ''), 'latin1');
      channel.stderr.off('data', read).pipe(stderr);
      resolve({ ...channel, stderr });
    }
    channel.stderr.on('data', read);
    void channel.ended.then(() => reject(new Error('ssh ended before it was open')));
  });
}
