// What the tests of status, verify, drill and maintenance share.
import { spawnSync } from 'node:child_process';
import { expect } from 'vitest';
import { until } from '../lab/harness.js';

/** Adds health checks that notice within seconds, and keeps the inventory's comments. */
export const quickChecks = (lab, interval = 1) =>
  lab.editInventory((text) => `${text}healthChecks: { interval: ${interval}, timeout: 900, retry: 1 }\n`);

/** A command's JSON, with its exit status as `exit`. */
export async function report(lab, ...args) {
  const options = typeof args.at(-1) === 'object' ? [args.pop()] : [];
  const { status, stdout, stderr } = await lab.run(...args, '--json', ...options);
  expect(stdout, stderr).not.toBe('');
  return { exit: status, ...JSON.parse(stdout) };
}

/** Waits until `check` accepts the status, and returns that status. */
export async function statusWhere(lab, check) {
  let status;
  await until(async () => void check((status = await report(lab, 'status'))), 30);
  return status;
}

export const states = ({ pools }, name) =>
  Object.fromEntries(pools.find((pool) => pool.name === name).members.map((one) => [one.name, one.state]));

export const told = (problems) => problems.map(({ place, cause }) => (place ? `${place}: ${cause}` : cause));

/** The metrics, once promtool has accepted them. */
export async function metrics(lab) {
  const { stdout } = await lab.run('status', '--format', 'prometheus');
  const promtool = spawnSync('promtool', ['check', 'metrics'], { input: stdout, encoding: 'utf8' });
  expect(promtool).toMatchObject({ status: 0, stderr: '' });
  return stdout.split('\n');
}
