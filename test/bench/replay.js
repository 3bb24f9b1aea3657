// The floor of an apply: the same scripts, sent by a program that does nothing else.
import assert from 'node:assert';
import { readFileSync } from 'node:fs';
import { build } from 'esbuild';
import { parse } from 'yaml';
import { launchable } from '../../scripts/launchable.js';
import { CHECKOUT } from '../lab/harness.js';
import { tool } from './contenders.js';
import { measure } from './measure.js';

export async function replay(lab, name) {
  const { seconds, output, ...rest } = await measure(lab, `node replay/bin/start.cjs ${name}`);
  return { who: 'replay', seconds: seconds - Number(output), waited: Number(output), ...rest };
}

/** It is bundled and started as the tool is, so it has a bytecode cache too. */
export async function installReplay(lab) {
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

/** Returns a function that gives, for each root shell since, the scripts that it was sent. */
async function overhear(lab, gateway) {
  const stop = await lab.intercept(gateway, 'doas', 'tee $SCRATCH/shell.$$ | "$REAL" "$@"; exit');
  return async () => {
    await stop();
    const paths = (await lab.sh(gateway, 'ls /lab-node/scratch/shell.*')).match(/.+/g);
    const texts = await Promise.all(paths.map((path) => lab.read(gateway, path)));
    await lab.sh(gateway, 'rm /lab-node/scratch/shell.*');
    return texts.map((text) => text.split(/(?<=;echo \w{24} >&2\n)/));
  };
}

/**
 * Cuts a change into the parts that the replay must wait for. `steps` are the tool's report of this gateway's.
 * Left out are a pair's election check, its last login to the standby, and the mark that it leaves there.
 */
function partsOf(shells, steps) {
  const having = (pattern) => (script) => pattern.test(script);
  const [isLock, isStep] = [/transaction\.sh begin /, /work\/steps\.sh \d+ 2>&1/].map(having);
  const isTransaction = having(/\/var\/db\/ocpgw\/snapshots\/\d/);
  const main = shells.find((scripts) => scripts.some(isLock));
  const ahead = shells.find((scripts) => !scripts.some(isTransaction));
  const confirming = shells.find(
    (scripts) => scripts !== main && /transaction\.sh confirm/.test(scripts.at(-1)),
  );
  const sent = main.filter(isStep);
  const [wait, check] = ['wait for relayd', 'verify'].map((name) => steps.indexOf(name));
  assert(sent.length === steps.length && wait > 0 && check > wait, 'the change has another shape');
  return {
    questions: [main.slice(0, main.findIndex(isLock)), ahead],
    change: {
      prepare: main.slice(main.findIndex(isLock), main.findIndex(isStep)),
      steps: [sent.slice(0, wait), [sent[wait]], sent.slice(wait + 1, check), sent.slice(check)],
      extend: confirming.slice(0, -1),
      confirm: confirming.slice(-1),
    },
  };
}

/** Overhears an apply, which `replay` can then repeat under that name on gateways that are as they were. */
export async function record(lab, name) {
  const { gateways } = parse(await lab.readInventory());
  const listeners = await Promise.all(gateways.map((gateway) => overhear(lab, gateway.name)));
  const { changed, tasks } = JSON.parse((await measure(lab, tool.command())).output);
  const heard = await Promise.all(listeners.map((finish) => finish()));
  const stepsOf = (wanted) =>
    tasks.flatMap(({ gateway, steps = [] }) => (gateway === wanted ? steps.map((step) => step.summary) : []));
  const conversations = gateways.map((gateway, n) => ({
    host: gateway.host,
    ...(changed ? partsOf(heard[n], stepsOf(gateway.name)) : { questions: heard[n] }),
  }));
  await lab.write('operator', `${name}.json`, JSON.stringify(conversations));
}
