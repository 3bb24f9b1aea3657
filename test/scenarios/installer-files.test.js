// Each installer file is imported and applied over the one before it.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parseInventory } from '../../src/inventory/read.ts';
import { openTerminal } from '../e2e/wizard-terminal.js';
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
  // The dotted name is another cluster's.
  await succeed(lab, 'apply', ...(name === 'dotted-name' ? ['--replace', '--force'] : []));
  await EXPECTED[name]();
});

/** Runs the wizard from a file's text. Each answer is a question and what is typed; a list picks a choice. */
async function wizardFrom(name, text, answers) {
  await lab.write('operator', `${name}.yaml`, text);
  const terminal = await openTerminal(lab, ['wizard', `${name}.out.yaml`, '--from', `${name}.yaml`]);
  const gateway = [['Gateway', 'admin@192.0.2.1'], ['Interface'], ['Number of gateways']];
  for (const [question, answer] of [...gateway, ...answers, ['What next', ['Save  ']]])
    await (Array.isArray(answer) ? terminal.choose(question, answer[0]) : terminal.answer(question, answer));
  expect(await terminal.status()).toBe(0);
  return parseInventory(await lab.read('operator', `${name}.out.yaml`), name);
}

const textOf = (name) => readFileSync(pathOf(name), 'utf8');

test.concurrent('the wizard asks for no nodes of a cluster with its own VIPs', async () => {
  const { clusters } = await wizardFrom('own', textOf('own-vips').split('---')[0], []);
  expect(clusters[0]).toMatchObject({ loadBalancer: false, apiVip: API, nodes: [] });
});

test.concurrent('the wizard asks for the bootstrap host of one node behind VIPs', async () => {
  const { clusters } = await wizardFrom('one', textOf('one-master'), [
    ['Kind of cluster', ['Single node']],
    ["The node's address", '192.0.2.71'],
    ['Node names'],
    ['The names point at', ['VIPs']],
    ['API VIP', API],
    ['Ingress VIP', INGRESS],
    ['Bootstrap host', '192.0.2.79'],
  ]);
  expect(clusters[0]).toMatchObject({ loadBalancer: true, bootstrap: '192.0.2.79' });
});

test.concurrent(
  "the wizard suggests an IPv6-only cluster's VIPs, and the gateway's address there",
  async () => {
    const text = textOf('two-subnets')
      .replace(/192\.0\.2\.0\/24(.*)198\.51\.100\.0\/24/, '"2001:db8::/64"$1"2001:db8:1::/64"')
      .replace(/192\.0\.2\.(\d+)/g, '"2001:db8::$1"')
      .replace('198.51.100.81', '"2001:db8:1::81"')
      .replaceAll('ipv4', 'ipv6')
      .replaceAll('length: 24', 'length: 64');
    const answers = [['IPv6 address of'], ['Bootstrap host'], ['API VIP'], ['Ingress VIP']];
    expect(await wizardFrom('six', text, answers)).toMatchObject({
      gateways: [{ address6: '2001:db8::1' }],
      clusters: [
        { apiVip: '2001:db8::70', ingressVip: '2001:db8::74', subnets: [{ network: '2001:db8:1::/64' }] },
      ],
    });
  },
);
