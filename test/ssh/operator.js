// Runs src/ssh on the lab's operator host, which a test's own process cannot enter.
import { build } from 'esbuild';
import { expect } from 'vitest';
import { CHECKOUT, WORK } from '../lab/harness.js';

/**
 * Returns `act(scenario, ...args)`. A scenario travels as text, so it sees only its arguments, the first
 * of which is the toolkit. Its process must end by itself, and cleanly: no crash, no handle left open.
 */
export async function operator(lab) {
  const { outputFiles } = await build({
    entryPoints: [`${CHECKOUT}/test/ssh/toolkit.js`],
    bundle: true,
    write: false,
    platform: 'node',
    define: { 'import.meta.dirname': JSON.stringify(`${CHECKOUT}/src/lib`) },
    external: ['cpu-features', '*.node'],
  });
  await lab.write('operator', `${WORK}/toolkit.cjs`, outputFiles[0].text);

  return async function act(scenario, ...args) {
    const call = `(${scenario})(require('./toolkit.cjs'), ...${JSON.stringify(args)})`;
    const input = `${call}.then((value) => console.log(JSON.stringify(value)))`;
    const { stdout, ...end } = await lab.on('operator', 'timeout 20 node -', { input });
    expect(end).toEqual({ status: 0, stderr: '' });
    return JSON.parse(stdout);
  };
}
