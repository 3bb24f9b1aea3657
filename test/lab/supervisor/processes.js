// Commands and files on any host, for the lab's starter.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { LAB, WORK } from '../layout.js';

const ON = `${LAB}/bin/on`;

async function ending(child, event) {
  const [code, signal] = await once(child, event);
  return { status: code ?? 128 + constants.signals[signal], ...(signal && { signal }) };
}

export function processes(env, output) {
  const children = new Map();

  function start(host, argv, options = {}) {
    const child = spawn(ON, [host, ...argv], { cwd: WORK, env: { ...env, ...options.env }, detached: true });
    child.stdin.on('error', () => {}).end(options.input);
    return child;
  }

  async function capture(host, script, args = [], input = undefined) {
    const child = start(host, ['/bin/sh', '-c', script, 'sh', ...args], { input });
    const [stdout, stderr, { status }] = await Promise.all([
      child.stdout.toArray(),
      child.stderr.toArray(),
      ending(child, 'close'),
    ]);
    if (status !== 0) throw new Error(`${host}: ${Buffer.concat(stderr)}`.trim());
    return Buffer.concat(stdout);
  }

  return {
    capture,
    async spawn(id, host, argv, options) {
      const child = start(host, argv, options);
      children.set(id, child);
      for (const stream of ['stdout', 'stderr'])
        child[stream].setEncoding('utf8').on('data', (text) => output(id, stream, text));
      return ending(child, 'close').finally(() => children.delete(id));
    },
    kill: (id, signal) => children.get(id)?.kill(signal) ?? false,
    attach: (argv) => ending(spawn(ON, ['operator', ...argv], { cwd: WORK, env, stdio: 'inherit' }), 'exit'),
    read: async (host, path) => (await capture(host, 'cat <"$1"', [path])).toString('base64'),
    async write(host, path, base64, mode) {
      const script = `mkdir -p "$(dirname "$1")" && cat >"$1"${mode ? ` && chmod ${mode.toString(8)} "$1"` : ''}`;
      await capture(host, script, [path], Buffer.from(base64, 'base64'));
    },
  };
}
