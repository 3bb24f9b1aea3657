// One fault at one point of one run, and what must be true afterwards.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { CARP_PASSWORD, startLab, until } from '../lab/harness.js';
import { installTraps, pointsOf, setTrap } from './trap.js';

const TIMER = 8;
const NEW_NODE = { name: 'worker9', address: '192.0.2.89', role: 'worker' };

/** Each returns a way to lift the fault, if it lasts until the run has ended. */
export const FAULTS = {
  'the command fails': ({ trap }) => trap.release('fail').then(() => undefined),
  async 'the connection resets'({ lab, gateway, trap }) {
    await lab.link(gateway, 'reset');
    await trap.release();
    await sleep(500);
    await lab.link(gateway, 'restore');
  },
  async 'the link goes silent'({ lab, gateway, trap, lasting }) {
    await lab.link(gateway, 'silent');
    await trap.release();
    if (lasting) return () => lab.link(gateway, 'restore');
    await sleep((TIMER + 7) * 1000);
    await lab.link(gateway, 'restore');
  },
  async 'the controller is killed'({ run, trap }) {
    await run.kill('SIGKILL');
    await trap.release();
  },
  async 'the gateway reboots'({ lab, gateway }) {
    await lab.reboot(gateway);
    // The half-made change must boot by itself, before rc.local restores it.
    const [booted] = (await lab.console(gateway)).split('ocpgw-provision:');
    assert.doesNotMatch(booted, /pfctl:|ifconfig:|syntax error|\(failed\)/);
  },
  async 'the disk fills'({ lab, gateway, trap }) {
    await lab.fillDisk(gateway);
    await trap.release();
    return () => lab.freeDisk(gateway);
  },
};

// A change moves a VIP and adds a node; on a pair it changes the password as well.
const before = { args: ['apply', '--force', 'inventory.yaml'], password: CARP_PASSWORD };
const after = { args: ['apply', '--force', 'changed.yaml'], password: 'Another1Password' };
export const SCENARIOS = {
  'first apply': { setup: [], action: before, back: { args: ['destroy', '--yes'] } },
  change: { setup: [before], action: after, back: before },
  rollback: { setup: [before, after], action: { args: ['rollback'] }, back: after },
  destroy: { setup: [before], action: { args: ['destroy', '--yes'] }, back: before },
};

const start = (lab, { args, password = CARP_PASSWORD }, ...more) =>
  lab.spawn(...args, ...more, { env: { OCPGW_CARP_PASSWORD: password } });

async function succeed(lab, command) {
  const { status, stdout, stderr } = await start(lab, command).done;
  assert.equal(status, 0, `${command.args.join(' ')}:\n${stdout}${stderr}`);
}

const stateOf = (lab) => Promise.all(lab.gateways.map((gateway) => lab.state(gateway)));

/** Starts a lab in the state before a scenario, and learns its points and both of its ends. */
export async function prepare(name, pair) {
  const scenario = SCENARIOS[name];
  const lab = await startLab({ pair });
  await lab.changeInventory(
    (inventory) => (inventory.healthChecks = { interval: 3, timeout: 2500, retry: 5 }),
  );
  const original = await lab.readInventory();
  await lab.changeInventory(({ clusters: [cluster] }) => {
    cluster.nodes.push(NEW_NODE);
    cluster.ingressVip = '192.0.2.76';
  });
  await lab.sh('operator', 'cp inventory.yaml changed.yaml');
  await lab.writeInventory(original);
  for (const command of scenario.setup) await succeed(lab, command);
  await installTraps(lab);

  const old = await stateOf(lab);
  const points = await pointsOf(lab, () => succeed(lab, scenario.action));
  const fresh = await stateOf(lab);
  assert.notDeepEqual(old, fresh);
  await succeed(lab, scenario.back);
  return { lab, scenario, points, ends: { old, new: fresh } };
}

async function quiet(lab) {
  for (const gateway of lab.gateways)
    await until(
      async () => assert.notEqual((await lab.on(gateway, 'pgrep -f "[t]ransaction.sh"')).status, 0),
      90,
    );
}

/** For each gateway, `old` or `new`. Anything else is a half-made change, and fails with the difference. */
function endsOf({ lab, ends }, allowDivided) {
  return until(async () => {
    const states = await stateOf(lab);
    return states.map((state, index) => {
      const end = ['old', 'new'].find((name) => isDeepStrictEqual(state, ends[name][index]));
      // A backup that reverted alone keeps its carp interfaces down, which is neither.
      if (!end && allowDivided && index === 1) return 'alone';
      const manifestOf = ({ files }) => files['/etc/ocpgw/pf.conf']?.content;
      const nearer = manifestOf(state) === manifestOf(ends.new[index]) ? 'new' : 'old';
      if (!end) assert.deepEqual(state, ends[nearer][index]);
      return end;
    });
  }, 25);
}

async function expectOneMaster(lab) {
  await until(async () => {
    const shown = await Promise.all(lab.gateways.map((gateway) => lab.sh(gateway, 'ifconfig -A')));
    const masters = shown.flatMap((text) =>
      [...text.matchAll(/carp: MASTER .* vhid (\d+)/g)].map(([, vhid]) => vhid),
    );
    assert.deepEqual(masters, [...new Set(masters)], 'two masters');
  }, 10);
}

/** Returns the exit status and the end that it came to. Leaves the lab as `prepare` did. */
export async function inject(bench, { gateway, point, fault, lasting = false }) {
  const { lab, scenario } = bench;
  const trap = await setTrap(lab, gateway, point);
  const run = start(lab, scenario.action, '--revert-after', String(TIMER));
  await trap.sprung();
  const lift = await FAULTS[fault]({ lab, gateway, trap, run, lasting });
  const { status, stdout, stderr } = await run.done;
  const told = `exit ${status}\n${stdout}${stderr}`;
  try {
    await quiet(lab);
    await lift?.();

    const killed = fault === 'the controller is killed';
    const mayDivide = lab.gateways.length > 1 && (status === 4 || (killed && point.startsWith('confirm')));
    const found = [...new Set(await endsOf(bench, mayDivide))];
    assert.ok(found.length === 1 || mayDivide, `the pair is divided: ${found}`);
    if (!killed && status !== 4) {
      assert.ok([0, 1, 3].includes(status), `exit status ${status}`);
      assert.deepEqual(found, [status === 0 ? 'new' : 'old']);
    }
    await expectOneMaster(lab);

    // A second rollback would go further back; what converges after one that took effect is an apply.
    const rolledBack = scenario.action.args[0] === 'rollback' && found.includes('new');
    await succeed(lab, rolledBack ? before : scenario.action);
    assert.deepEqual([...new Set(await endsOf(bench, false))], ['new']);
    await succeed(lab, scenario.back);
    return { status: killed ? 'killed' : status, end: found.join('+') };
  } catch (error) {
    const logs = await Promise.all(lab.gateways.map((each) => lab.on(each, 'tail -n 40 /var/db/ocpgw/log')));
    error.message += `\n--- ${fault} at ${gateway} ${point}: ${told}${logs.map((log) => log.stdout).join('---\n')}`;
    throw error;
  }
}

/** Every fault at every point. At every other point a silence outlasts the controller's patience. */
export function casesOf(points) {
  return points.flatMap((where, index) =>
    Object.keys(FAULTS).map((fault) => ({ ...where, fault, lasting: index % 2 === 1 })),
  );
}
