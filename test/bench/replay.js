// The floor of an apply with no change: the same questions, sent by a program that does nothing else.
import { readFileSync } from 'node:fs';
import { build } from 'esbuild';
import { parse } from 'yaml';
import { launchable } from '../../scripts/launchable.js';
import { CHECKOUT } from '../lab/harness.js';
import { tool } from './contenders.js';
import { measure } from './measure.js';

/** It is bundled and started as the tool is, so it has a bytecode cache too. */
export const REPLAY = 'node replay/bin/start.cjs replay';

async function install(lab) {
  const { outputFiles } = await build({
    entryPoints: [`${import.meta.dirname}/replay-main.js`],
    write: false,
    bundle: true,
    platform: 'node',
    minifyWhitespace: true,
    external: ['cpu-features', '*.node'],
    ...launchable(),
  });
  await lab.sh('operator', 'mkdir -p replay/bin replay/dist');
  await lab.write('operator', 'replay/dist/main.js', outputFiles[0].text);
  await lab.write(
    'operator',
    'replay/bin/start.cjs',
    readFileSync(`${CHECKOUT}/bin/ocpgw-provision.js`, 'utf8'),
  );
}

async function overhear(lab, gateway) {
  const stop = await lab.intercept(gateway, 'doas', 'tee $SCRATCH/shell.$$ | "$REAL" "$@"; exit');
  return async () => {
    await stop();
    const paths = (await lab.sh(gateway, 'ls /lab-node/scratch/shell.*')).match(/.+/g);
    const scripts = await Promise.all(paths.map((path) => lab.read(gateway, path)));
    await lab.sh(gateway, 'rm /lab-node/scratch/shell.*');
    return scripts;
  };
}

/** Records what the tool asks of gateways that need no change. From then on REPLAY asks the same. */
export async function prepareReplay(lab) {
  const { gateways } = parse(await lab.readInventory());
  const listeners = await Promise.all(gateways.map(({ name }) => overhear(lab, name)));
  await measure(lab, tool.command());
  const scripts = await Promise.all(listeners.map((finish) => finish()));
  const questions = Object.fromEntries(gateways.map(({ host }, index) => [host, scripts[index]]));
  await lab.write('operator', 'questions.json', JSON.stringify(questions));
  await install(lab);
  await measure(lab, REPLAY);
}
