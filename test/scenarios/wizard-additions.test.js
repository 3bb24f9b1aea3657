// The wizard in tmux, adding to an inventory that exists.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openTerminal } from '../e2e/wizard-terminal.js';
import { CHECKOUT, startLab } from '../lab/harness.js';

const ORIGINAL = readFileSync(`${CHECKOUT}/inventory/compact.yaml`, 'utf8').replace(
  /192.0.2.1 /g,
  '192.0.2.2 ',
);

let lab;
beforeAll(async () => {
  lab = await startLab({ pair: true });
  for (const [gateway, end] of Object.entries({ gw1: 2, gw2: 3 }))
    await lab.sh(gateway, `ifconfig vlan20 vnetid 20 parent igc1; ifconfig vlan20 inet 10.0.20.${end}/24 up`);
  await lab.writeInventory(ORIGINAL);
});
afterAll(() => lab?.stop());

/** Each answer is a question, and what is typed; a question alone takes the suggestion. */
async function add(what, ...answers) {
  const terminal = await openTerminal(lab, ['wizard']);
  await terminal.choose('What next', what);
  for (const answer of answers) await terminal.answer(...[answer].flat());
  await terminal.choose('What next', 'Save  ');
  expect(await terminal.status()).toBe(0);
  return lab.readInventory();
}

const cluster = (network, nodes) => [
  'Cluster name',
  'Base domain',
  ['Network', network],
  ...(network ? ['Interface on 10.0.20.0/24', 'Address of gw1 on 10.0.20.0/24'] : []),
  'Kind of cluster',
  ['Control plane', nodes],
  'Node names',
  'Bootstrap host',
  'API VIP',
  'Ingress VIP',
];

test('a node', async () => {
  expect(await add('Add a node', 'Role', ["The node's address", '192.0.2.81'], "The node's name")).toBe(
    `${ORIGINAL}      - { name: worker1, address: 192.0.2.81, role: worker }\n`,
  );
});

test('a cluster on the same network, and one on another', async () => {
  const before = await lab.readInventory();
  expect(await add('Add a cluster', ...cluster('', '192.0.2.101-103'))).not.toContain('gatewayAddresses');
  const after = await add('Add a cluster', ...cluster('10.0.20.0/24', '10.0.20.11-13'));
  expect(after.slice(0, before.length)).toBe(before);
  expect(after).toMatch(/- name: ocp3\n[^]* interface: vlan20\n/);
  expect(after).toContain('gatewayAddresses: { gw1: 10.0.20.2 }');
  expect(after).toContain('\n      - { name: ocp3-1, address: 10.0.20.11, role: control-plane }\n');
});

test('a second gateway, with its address on each network', async () => {
  const before = await lab.readInventory();
  const after = await add(
    'Add a second gateway',
    ['Second gateway', 'admin@192.0.2.3'],
    'Address of gw2 on 10.0.20.0/24',
    'Interface that faces',
    'Sync interface',
    'Router VIP',
    'vhids',
  );
  expect(after.match(/#.*/g)).toEqual(before.match(/#.*/g));
  expect(after).toContain('gatewayAddresses: { gw1: 10.0.20.2, gw2: 10.0.20.3 }');
  const { status, stdout, stderr } = await lab.run('plan');
  expect([status, stdout], stderr).toEqual([0, expect.stringContaining('on vlan20, advskew 100')]);
});
