// Runs the system's ssh so that it lives exactly as long as we want it.
import { spawn } from 'node:child_process';
import type { Attempt } from '../attempt.ts';
import type { Channel } from '../transport.ts';

/** ssh exits with this status when the fault is its own, and otherwise with that of the remote command. */
const SSH_FAILED = 255;

/**
 * Descriptor 3 is a pipe from us, which closes however we end, even by SIGKILL. The watcher then ends its process
 * group, which holds ssh and any proxy, and removes the directory in $1. An ssh that is stuck in a write ignores SIGHUP.
 */
const WATCHED_SSH = `{
	trap '' HUP
	read -r _ <&3
	kill -s HUP 0
	rm -rf -- "$1"
	kill -s KILL 0
} >/dev/null 2>&1 &
shift
exec ssh "$@" 3<&-`;

export function startSsh(args: string[], attempt: Attempt, directory = '', env = process.env): Channel {
  // In a session of its own, ssh does not get the terminal's Ctrl-C, and is still there for the rollback.
  const child = spawn('/bin/sh', ['-c', WATCHED_SSH, 'sh', directory, ...args], {
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    env,
  });
  const { stdin, stdout, stderr, stdio } = child;
  // A write fails only because ssh has ended, which `ended` tells.
  for (const pipe of stdio) pipe?.on('error', () => {});
  child.on('exit', () => stdio[3]?.destroy());
  const ended = new Promise<number | undefined>((resolve) => {
    child.on('error', () => resolve(undefined));
    child.on('close', (status) => resolve(status === null || status === SSH_FAILED ? undefined : status));
  });
  const close = () => stdio.forEach((pipe) => pipe?.destroy());
  attempt.onClose(close);
  return { stdin, stdout, stderr, ended, close };
}
