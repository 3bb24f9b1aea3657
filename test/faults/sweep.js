// One fault at one point of one run, and what must be true afterwards.
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { CARP_PASSWORD, startLab, SYSTEM_SSH, until } from '../lab/harness.js';
import { FAULTS } from './faults.js';
import { clearTraps, installTraps, isInRestore, pointsOf, setTrap } from './trap.js';

const NEW_NODE = { name: 'worker9', address: '192.0.2.89', role: 'worker' };
const ANCHOR = '/var/unbound/db/root.key';

/** Seconds after the fault. A tool that is still waiting then is ended with a signal that no case allows. */
const HANGS_AFTER = 170;

/** The second line spares each login the time of a post-quantum key exchange. */
const OVER_SYSTEM_SSH = `${SYSTEM_SSH}\nKexAlgorithms curve25519-sha256\n`;

// A change moves a VIP and adds a node; on a pair it changes the password as well.
const before = { args: ['apply', '--force', 'inventory.yaml'], password: CARP_PASSWORD };
const after = { args: ['apply', '--force', 'changed.yaml'], password: 'Another1Password' };
export const SCENARIOS = {
  'first apply': { setup: [], action: before, back: { args: ['destroy', '--yes'] } },
  change: { setup: [before], action: after, back: before },
  rollback: { setup: [before, after], action: { args: ['rollback'] }, back: after },
  destroy: { setup: [before], action: { args: ['destroy', '--yes'] }, back: before },
};

const start = (lab, { args, password = CARP_PASSWORD }, more = [], before = '') =>
  lab.spawnOn('operator', `${before}\nexec ocpgw-provision ${[...args, ...more].join(' ')}`, {
    env: { OCPGW_CARP_PASSWORD: password },
  });

async function expectStatus(lab, command, expected = 0) {
  const { status, stdout, stderr } = await start(lab, command).done;
  assert.equal(status, expected, `${command.args.join(' ')}:\n${stdout}${stderr}`);
}

const stateOf = (lab) => Promise.all(lab.gateways.map((gateway) => lab.state(gateway)));

/** Starts a lab in the state before a scenario, and learns its points and both of its ends. */
export async function prepare(name, pair, options = {}) {
  const lab = await startLab({ pair });
  try {
    return await setUp(lab, SCENARIOS[name], options);
  } catch (error) {
    // A lab that runs on would keep the sweep from ending.
    await lab.stop();
    throw error;
  }
}

async function setUp(lab, scenario, { timer = 8, interval = 4, restorePoints = false }) {
  // The checks are as patient as OpenShift's 30 s allow, so that a busy machine takes no node out.
  const healthChecks = { interval, timeout: 2500, retry: Math.floor(27.5 / interval) - 1 };
  await lab.changeInventory((inventory) => Object.assign(inventory, { healthChecks }));
  const original = await lab.readInventory();
  await lab.changeInventory(({ clusters: [cluster] }) => {
    cluster.nodes.push(NEW_NODE);
    cluster.ingressVip = '192.0.2.76';
  });
  await lab.sh('operator', 'cp inventory.yaml changed.yaml');
  await lab.writeInventory(original);
  for (const command of scenario.setup) await expectStatus(lab, command);
  await installTraps(lab);

  const old = await stateOf(lab);
  const failed = restorePoints
    ? await pointsOf(lab, () => expectStatus(lab, scenario.action, 3), { doomed: true })
    : [];
  const points = await pointsOf(lab, () => expectStatus(lab, scenario.action));
  const fresh = await stateOf(lab);
  assert.notDeepEqual(old, fresh);
  await expectStatus(lab, scenario.back);
  points.push(...failed.filter(({ point }) => isInRestore(point)));
  return { lab, scenario, points, timer, ends: { old, new: fresh }, converged: true };
}

/** unbound itself empties its trust anchor on a full disk. That is no half-made change, but the next apply must mend it. */
async function hasEmptyAnchor(lab) {
  const answers = await Promise.all(
    lab.gateways.map((gateway) => lab.on(gateway, `[ -e ${ANCHOR} ] && [ ! -s ${ANCHOR} ]`)),
  );
  return answers.some(({ status }) => status === 0);
}

/** Waits until no timer and no restore is left running. */
const quiet = (lab) =>
  Promise.all(
    lab.gateways.map((gateway) =>
      lab.sh(gateway, `timeout 120 sh -c 'while pgrep -f "[t]ransaction.sh"; do sleep 1; done'`),
    ),
  );

/** For each gateway, `old` or `new`. Anything else is a half-made change, and fails with the difference. */
function endsOf({ lab, ends }, allowDivided) {
  return until(
    async () => {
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
    },
    25,
    1000,
  );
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

/** Runs the scenario undisturbed, which must reach its new end, and goes back. `ends` is where the gateways are now. */
export async function converge(bench, ends = ['old']) {
  const { lab, scenario } = bench;
  // A second rollback would go further back; what converges after one that took effect is an apply.
  const rolledBack = scenario.action.args[0] === 'rollback' && ends.includes('new');
  await expectStatus(lab, rolledBack ? before : scenario.action);
  assert.deepEqual([...new Set(await endsOf(bench, false))], ['new']);
  await expectStatus(lab, scenario.back);
  assert.ok(!(await hasEmptyAnchor(lab)), `${ANCHOR} is still empty`);
  bench.converged = true;
}

/** Checks that the gateways are whole, and as the exit status says. Returns where they are. */
async function expectWhole(bench, point, outcome) {
  const unknown = outcome === 4 || typeof outcome === 'string';
  // The confirmation may have reached one gateway alone. In the sweep, every restore follows a failed one.
  const inDoubt = point.startsWith('confirm') || isInRestore(point);
  const mayDivide = bench.lab.gateways.length > 1 && (outcome === 4 || (unknown && inDoubt));
  const ends = [...new Set(await endsOf(bench, mayDivide))];
  assert.ok(ends.length === 1 || mayDivide, `the pair is divided: ${ends}`);
  if (!unknown) assert.deepEqual(ends, [outcome === 0 ? 'new' : 'old']);
  await expectOneMaster(bench.lab);
  return ends;
}

/**
 * Returns the exit status, or the signal that ended the tool, and the end that the gateways came to.
 * Gateways that are wholly old are left so, for the next run to start from. Others converge first.
 */
export async function inject(bench, { gateway, point, fault, lasting = false, systemSsh = false }) {
  const { lab, scenario, timer } = bench;
  const { strike, before, statuses = [0, 1, 3, 4] } = FAULTS[fault];
  await lab.write('operator', '../.ssh/config', systemSsh ? OVER_SYSTEM_SSH : '');
  const trap = await setTrap(lab, gateway, point);
  const run = start(lab, scenario.action, ['--revert-after', timer], before);
  bench.converged = false;
  try {
    const reached = await Promise.race([trap.sprung().then(() => true), run.done.then(() => false)]);
    assert.ok(reached, 'the run ended before it reached the point');
    const lift = await strike({ lab, gateway, trap, run, lasting, timer });
    const patience = setTimeout(() => run.kill('SIGALRM').catch(() => {}), HANGS_AFTER * 1000);
    const { status, signal } = await run.done.finally(() => clearTimeout(patience));
    const outcome = signal ?? status;
    await quiet(lab);
    await lift?.();
    await clearTraps(lab);

    // A run that is being restored has failed already, whatever strikes it then.
    const allowed = isInRestore(point) ? [...statuses.filter((each) => each !== 0), 3] : statuses;
    assert.ok(allowed.includes(outcome), `it ended with ${outcome}`);
    // Where a part of the restore itself fails, the tool must say so, and the next run must finish it.
    const stuck = isInRestore(point) && outcome === 4 && /so did part of its restore/.test(run.stderr);
    const ends = stuck ? ['stuck'] : await expectWhole(bench, point, outcome);
    const lostAnchor = fault === 'the disk fills' && (await hasEmptyAnchor(lab));
    if (ends.join() !== 'old' || lostAnchor) await converge(bench, ends);
    return { outcome, end: ends.join('+') };
  } catch (error) {
    const logs = await Promise.all(
      lab.gateways.map((each) => lab.on(each, 'tail -n 60 /var/log/daemon /var/db/ocpgw/log')),
    );
    error.message += `\n--- ${fault} at ${gateway} ${point}:\n${run.stdout}${run.stderr}${logs.map((log) => log.stdout).join('---\n')}`;
    throw error;
  }
}
