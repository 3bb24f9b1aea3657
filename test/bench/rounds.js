// The runs of the benchmark. Each returns samples: { who, scenario, seconds, … }.
import assert from 'node:assert';
import { isDeepStrictEqual } from 'node:util';
import { parse, stringify } from 'yaml';
import { CHECKOUT, startLab, until } from '../lab/harness.js';
import { FLOOR, tool } from './contenders.js';
import { fleet } from './fleet.js';
import { clockStandIns, measure, measureOwn } from './measure.js';
import { installReplay, record, replay } from './replay.js';

const WORKER = { name: 'worker1', address: '192.0.2.81', role: 'worker' };
/** Of a command that takes a fraction of a second, where one sample says little. */
const REPEATS = 5;
const CHANGES = 2;
const COMMAND = `node '${CHECKOUT}/bin/ocpgw-provision.js'`;

/** It is saved as JSON, which is YAML too, because pyinfra comes with no YAML reader. */
async function changeCluster(lab, change) {
  const inventory = parse(await lab.readInventory());
  change(inventory.clusters[0]);
  await lab.writeInventory(JSON.stringify(inventory, null, 2));
}

/** A fresh lab. A pair serves the same three nodes as one gateway. */
async function inLab({ pair = false, delay = 0 }, work) {
  const lab = await startLab({ pair });
  try {
    await changeCluster(lab, (cluster) => {
      delete cluster.bootstrap;
      cluster.nodes = cluster.nodes.filter(({ role }) => role === 'control-plane');
    });
    if (delay > 0) await lab.delay(delay);
    return await work(lab);
  } finally {
    await lab.stop();
  }
}

const addWorker = (lab) => changeCluster(lab, ({ nodes }) => nodes.push(WORKER));

const filesOf = (lab) =>
  Promise.all(lab.gateways.map(async (gateway) => (await lab.state(gateway, { mtimes: true })).files));

async function apply(lab, contender, scenario) {
  const before = await filesOf(lab);
  const changes = !scenario.startsWith('noChange');
  const instrument = contender === tool && scenario === 'firstApply' ? measureOwn : measure;
  const { output, seconds, ...rest } = await instrument(lab, contender.command(lab.gateways));
  const changed = !isDeepStrictEqual(before, await filesOf(lab));
  assert.equal(changed, changes, `${contender.name}, ${scenario}:\n${output}`);
  const waited = contender.waited(output);
  return { who: contender.name, scenario, seconds: seconds - waited, waited, ...rest };
}

const noChange = async (lab, scenario) => [
  await apply(lab, tool, scenario),
  { scenario, ...(await replay(lab, 'plan')) },
];

/** A replay repeats the very run, so between samples our records too go back to what they were. */
async function oneNode(lab) {
  const onGateways = (script) => Promise.all(lab.gateways.map((gateway) => lab.sh(gateway, script)));
  async function undo() {
    await measure(lab, `${COMMAND} rollback --yes`);
    await onGateways('cd /var/db; rm -rf ocpgw; cp -Rp ocpgw.before ocpgw');
  }
  await onGateways('cd /var/db; cp -Rp ocpgw ocpgw.before');
  await addWorker(lab);
  await record(lab, 'change');
  await undo();
  // This leaves the bytecode cache.
  await replay(lab, 'change');
  const samples = [];
  for (let n = 0; n < CHANGES; n++) {
    await undo();
    samples.push({ scenario: 'oneNode', ...(await replay(lab, 'change')) });
    await expectServing(lab);
    await undo();
    samples.push(await apply(lab, tool, 'oneNode'));
    await expectServing(lab);
  }
  return samples;
}

/** With the operator's own ssh connection open, as Ansible has its own from the run before. */
async function overControlMaster(lab) {
  await lab.write(
    'operator',
    '../.ssh/config',
    'ControlMaster auto\nControlPath ~/.ssh/%C\nControlPersist 60\n',
  );
  const { gateways } = parse(await lab.readInventory());
  for (const { user, host } of gateways) await lab.sh('operator', `ssh ${user}@${host} true >/dev/null 2>&1`);
  const samples = [];
  for (let n = 0; n < REPEATS; n++) samples.push(...(await noChange(lab, 'noChangeOverMaster')));
  return samples;
}

/** A time counts only if the job was done. */
function expectServing(lab) {
  return until(async () => {
    assert.deepEqual((await lab.dig('lan-client', 'worker1.ocp.example.com')).answers, [WORKER.address]);
    for (const gateway of lab.gateways)
      assert.match(await lab.sh(gateway, 'relayctl show hosts'), /192\.0\.2\.81\b.*\bup\b/);
    assert((await lab.get('lan-client', '192.0.2.75', 80)).node);
  }, 60);
}

const toolsTurn = (setting) =>
  inLab(setting, async (lab) => {
    const samples = [await apply(lab, tool, 'firstApply')];
    await installReplay(lab);
    await record(lab, 'plan');
    await replay(lab, 'plan');
    for (let n = 0; n < REPEATS; n++) {
      samples.push(...(await noChange(lab, 'noChange')));
      if (!setting.pair) samples.push({ who: 'floor', scenario: 'noChange', ...(await measure(lab, FLOOR)) });
    }
    return [...samples, ...(await oneNode(lab)), ...(await overControlMaster(lab))];
  });

const rivalsTurn = (rival, setting) =>
  inLab(setting, async (lab) => {
    const samples = [await apply(lab, rival, 'firstApply'), await apply(lab, rival, 'noChange')];
    await addWorker(lab);
    samples.push(await apply(lab, rival, 'oneNode'));
    await expectServing(lab);
    return samples;
  });

export async function round(setting, rivals) {
  const samples = await toolsTurn(setting);
  for (const rival of rivals) samples.push(...(await rivalsTurn(rival, setting)));
  return samples.map((sample) => ({ ...setting, ...sample }));
}

/** The tool's seconds inside stand-ins, by scenario. */
export const standIns = (pair) =>
  inLab({ pair }, async (lab) => {
    const lap = await clockStandIns(lab);
    const seconds = {};
    for (const scenario of ['firstApply', 'noChange', 'oneNode']) {
      if (scenario === 'oneNode') await addWorker(lab);
      await lap();
      await measure(lab, tool.command());
      seconds[scenario] = await lap();
    }
    return seconds;
  });

/** The commands that need no gateway. */
export const offline = () =>
  inLab({}, async (lab) => {
    for (const clusters of [2, 20])
      await lab.write('operator', `${clusters}.yaml`, stringify(fleet(clusters, 100)));
    const commands = [
      [3 * REPEATS, { node: 'node -e 0', help: `${COMMAND} --help` }],
      [
        REPEATS,
        { render2: `${COMMAND} render 2.yaml --out 2`, render20: `${COMMAND} render 20.yaml --out 20` },
      ],
    ];
    const samples = [];
    for (const [repeats, group] of commands)
      for (let n = 0; n < repeats; n++)
        for (const [who, command] of Object.entries(group))
          samples.push({ who, ...(await measure(lab, command)) });
    return samples;
  });
