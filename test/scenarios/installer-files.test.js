// Each installer file is imported and applied over the one before it.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addresses, API, expectClosed, INGRESS, succeed } from '../e2e/serving.js';
import { GATEWAY, LACKING, pathOf } from '../fixtures/import/sites/flags.js';
import { startLab, until } from '../lab/harness.js';

let lab;
beforeAll(async () => {
  lab = await startLab();
});
afterAll(() => lab?.stop());

const flagsOf = (name) =>
  Object.entries({ ...GATEWAY, ...LACKING[name] }).flatMap(([key, value]) => [
    `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`,
    value,
  ]);

const answers = (name, wanted, options) => async () =>
  expect(await addresses(lab, name, options)).toEqual([wanted]);
const PTR = { type: 'PTR' };

async function ironicIsServed() {
  const server = lab.spawnOn('bootstrap', 'while :; do echo ironic | nc -N -l 6385; done');
  await until(
    async () => expect(await lab.sh('lan-client', `nc -w 2 ${API} 6385 </dev/null`)).toBe('ironic\n'),
    60,
  );
  await expectClosed(lab, 'routed-client', API, 6385);
  await server.kill('SIGTERM');
}

async function onlyNamesAreServed() {
  await answers('x.apps.ocp.example.com', INGRESS)();
  expect(await lab.sh('gw1', 'ifconfig -A')).not.toContain(API);
  await succeed(lab, 'status');
}

const EXPECTED = {
  'own-vips': onlyNamesAreServed,
  'agent-without-kind': answers('ocp2.ocp.example.com', '192.0.2.72'),
  'dhcp-hosts': answers('ocp3.ocp.example.com', '192.0.2.73'),
  'machine-cidr': answers('api-int.ocp.example.com', API),
  'outside-names': answers('192.0.2.71', 'ocp1.rack4.example.com.', PTR),
  'two-subnets': answers('198.51.100.81', 'far1.ocp.example.com.', PTR),
  'vsphere-static': answers('worker1.ocp.example.com', '192.0.2.81'),
  'baremetal-user-managed': ironicIsServed,
  'one-master': () =>
    until(async () => expect(await lab.get('lan-client', API, 6443)).toHaveProperty('node'), 30),
  'dotted-name': answers('api.ocp.east.example.com', API),
};

test('every file has an expectation', () => {
  expect(Object.keys(EXPECTED).sort()).toEqual(Object.keys(LACKING));
});

test.each(Object.keys(EXPECTED))('%s imports and applies', async (name) => {
  await lab.sh('operator', 'rm inventory.yaml');
  await succeed(lab, 'import', pathOf(name), ...flagsOf(name), '--out', 'inventory.yaml');
  await succeed(lab, 'apply');
  await EXPECTED[name]();
});
