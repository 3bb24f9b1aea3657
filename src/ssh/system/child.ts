// Runs the system's ssh so that it lives exactly as long as we want it.
import { spawn } from 'node:child_process';
import type { Attempt } from '../attempt.ts';
import type { Channel } from '../transport.ts';

/**
 * Descriptor 3 is a pipe from us, which closes however we end, even by SIGKILL. A watcher then kills ssh. The shell
 * ends what is left in its process group, such as a proxy, and removes the directory in $1. It waits for its own
 * children, because in a container nobody else may.
 */
const WATCHED_SSH = `directory=$1; shift
exec 4<&0
ssh "$@" <&4 3<&- 4<&- &
ssh=$!
exec </dev/null >/dev/null 2>&1 4<&-
{ read -r _ <&3; kill -s KILL $ssh; } &
wait $ssh
status=$?
trap '' HUP
kill -s HUP 0
wait
[ -z "$directory" ] || rm -rf -- "$directory"
[ $status -lt 128 ] || kill -s KILL 0
exit $status`;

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
  const ended = new Promise<number | undefined>((resolve) => {
    child.on('error', () => resolve(undefined));
    // The shell kills itself if ssh was killed, or exited with the 255 that stands for a fault of its own.
    child.on('close', (status) => resolve(status ?? undefined));
  });
  const close = () => stdio.forEach((pipe) => pipe?.destroy());
  attempt.onClose(close);
  return { stdin, stdout, stderr, ended, close };
}
