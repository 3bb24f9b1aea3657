// Starts the supervisor in namespaces of its own. The lab lives as long as the socket to its starter.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { CHECKOUT } from './layout.js';
import { rpc } from './rpc.js';

export const UNSHARE = 'unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc'.split(' ');

// The shell stays as process 1, to reap orphans.
const INIT = ['sh', '-c', 'trap : INT QUIT; "$@"; exit $?', 'lab'];

// These would lead out of the lab, or belong to whatever started it.
const FOREIGN = /proxy$|^(SSH_|TMUX|XDG_|npm_|VITEST|KUBECONFIG$|NODE_ENV$)/i;

export async function launch({ pair = false, interactive = false, handlers }) {
  const folder = mkdtempSync(`${tmpdir()}/ocpgw-lab-`);
  const server = createServer().listen(`${folder}/socket`);
  const sudo = process.getuid() === 0 ? [] : ['sudo', ...(interactive ? [] : ['-n'])];
  const supervisor = [process.execPath, `${CHECKOUT}/test/lab/supervisor/main.js`, `${folder}/socket`];
  const [command, ...args] = [...sudo, ...UNSHARE, ...INIT, ...supervisor];
  const child = spawn(command, args, { stdio: interactive ? 'inherit' : ['ignore', 'ignore', 'inherit'] });
  const exited = once(child, 'exit');

  const [socket] = await Promise.race([once(server, 'connection'), exited.then(() => [])]).finally(() => {
    server.close();
    rmSync(folder, { recursive: true });
  });
  if (!socket) throw new Error('The lab could not start: it needs Linux, and root to make namespaces.');

  const call = rpc(socket, handlers);
  const stop = async () => {
    socket.destroy();
    await exited;
  };
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !FOREIGN.test(name)));
  try {
    await call('start', { pair, env });
  } catch (error) {
    await stop();
    throw error;
  }
  return { call, stop };
}
