import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLab } from '../lab/harness.js';
import { API, blockAll, INGRESS, members, succeed, WORKER1 } from './serving.js';

let lab;
const changeNodes = (change) => lab.changeInventory(({ clusters }) => change(clusters[0].nodes));

/** 50 connections a second to each VIP, and long ones. A busy machine may be slow, so only 3 s is a stall. */
async function underLoad(action) {
  const load = await lab.load('lan-client', [`${API}:6443`, `${INGRESS}:443`], { stallMs: 3000 });
  await action();
  return load.stop();
}

beforeAll(async () => {
  lab = await startLab();
  await blockAll(lab);
  await succeed(lab, 'apply');
});
afterAll(() => lab?.stop());

test('adding a node, removing one and rolling back refuse no connection, and cut none', async () => {
  const result = await underLoad(async () => {
    await changeNodes((nodes) => nodes.push(WORKER1));
    await succeed(lab, 'apply');
    expect(await members(lab, 'ocp-https')).toContain(WORKER1.address);

    await changeNodes((nodes) => nodes.splice(2, 1));
    await succeed(lab, 'apply');
    expect(await members(lab, 'ocp-api')).toEqual(['192.0.2.71', '192.0.2.72']);

    await succeed(lab, 'rollback');
    expect(await members(lab, 'ocp-api')).toHaveLength(3);
  });
  expect(result).toMatchObject({ failures: [], cut: 0 });
  expect(result.ok).toBeGreaterThan(100);
  expect(await lab.sh('gw1', 'pfctl -a ocpgw/hold -sr; pfctl -a ocpgw/hold -sT')).toBe('');
});

test('with the hold switched off, a change refuses connections', async () => {
  await lab.sh('operator', 'mkdir -p templates/relayd; : >templates/relayd/hold.hbs');
  const { refused, cut } = await underLoad(() => succeed(lab, 'apply'));
  expect(refused).toBeGreaterThan(0);
  expect(cut).toBe(0);
});
