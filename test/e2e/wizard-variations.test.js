// The wizard in tmux: a pair, offline, from imported files, and on an inventory that exists.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parseInventory } from '../../src/inventory/read.ts';
import { CHECKOUT, startLab, WORK } from '../lab/harness.js';
import { openTerminal } from './wizard-terminal.js';

let lab;
beforeAll(async () => void (lab = await startLab({ pair: true })));
afterAll(() => lab?.stop());

const read = (name) => lab.read('operator', `${WORK}/${name}`);
const inventory = async (name) => parseInventory(await read(name), name);

async function save(terminal) {
  await terminal.choose('What next', 'Save  ');
  expect(await terminal.status()).toBe(0);
}

test.concurrent("a pair, beside the owner's CARP", async () => {
  await lab.sh(
    'gw1',
    'ifconfig carp9 create; ifconfig carp9 vhid 70 carpdev igc1; ifconfig carp9 inet 192.0.2.9/32',
  );
  const terminal = await openTerminal(lab, ['wizard', 'two.yaml']);
  await terminal.answer('Gateway', 'admin@192.0.2.2');
  await terminal.answer('Interface');
  expect(await terminal.asked('Number of gateways')).toContain('carp9 (vhid 70)');
  await terminal.press('Enter');
  await terminal.answer('Second gateway', '192.0.2.3');
  await terminal.answer('Log in as');
  await terminal.answer('Interface');
  await terminal.answer('Cluster name');
  await terminal.answer('Base domain', 'example.com');
  await terminal.answer('Network');
  await terminal.choose('Kind of cluster', 'With workers');
  await terminal.answer('Control plane', '192.0.2.71-73');
  await terminal.answer('Workers', '192.0.2.81, 192.0.2.82');
  await terminal.answer('Node names');
  await terminal.answer('Bootstrap host', '192.0.2.79');
  await terminal.answer('API VIP');
  await terminal.answer('Ingress VIP', '192.0.2.75');
  await terminal.answer('Sync interface');
  await terminal.answer('Router VIP', '192.0.2.1');
  await terminal.answer('vhids');
  await save(terminal);

  const expected = await inventory('inventory.yaml');
  expected.carp.password = { file: 'carp.secret' };
  expected.carp.vips = [
    { address: '192.0.2.70', vhid: 71 },
    { address: '192.0.2.75', vhid: 75 },
    { address: '192.0.2.1', vhid: 1 },
  ];
  expect(await inventory('two.yaml')).toEqual(expected);
  const password = await read('carp.secret');
  expect(password).toMatch(/^[A-Za-z\d]{19}\n$/);
  expect(await lab.sh('operator', 'ls -l carp.secret')).toMatch(/^-rw------- /);
  expect(await terminal.screen()).not.toContain(password.trim());
  expect(await lab.run('plan', 'two.yaml')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('vhid 71'),
  });
});

test.concurrent('offline, with a single node', async () => {
  const terminal = await openTerminal(lab, ['wizard', 'single.yaml']);
  await terminal.answer('Gateway', 'root@192.0.2.2:2222');
  await terminal.choose('Cannot read', 'Go on offline');
  await terminal.answer('Interface', 'em0');
  await terminal.answer('Address on em0');
  await terminal.answer('Number of gateways');
  await terminal.answer('Cluster name', 'sno');
  await terminal.answer('Base domain', 'example.com');
  await terminal.answer('Network');
  await terminal.choose('Kind of cluster', 'Single node');
  await terminal.answer("The node's address", '192.0.2.71');
  await terminal.answer('Node names');
  await terminal.choose('The names point at', 'The node itself');
  await save(terminal);
  expect(await inventory('single.yaml')).toMatchObject({
    gateways: [{ user: 'root', port: 2222, interface: 'em0', address: '192.0.2.2' }],
    clusters: [{ loadBalancer: false, apiVip: '192.0.2.71', nodes: [{ name: 'sno1' }] }],
  });
});

test.concurrent('--from asks only what the files lack', async () => {
  const files = ['install-config.yaml', 'nodes.json'].map(
    (name) => `${CHECKOUT}/test/fixtures/import/${name}`,
  );
  const terminal = await openTerminal(lab, ['wizard', 'from.yaml', '--from', ...files]);
  await terminal.answer('Gateway', 'admin@192.0.2.3');
  await terminal.answer('Interface');
  await terminal.answer('Number of gateways');
  await terminal.answer('Bootstrap host');
  await save(terminal);
  const { gateways, clusters } = await inventory('from.yaml');
  expect([gateways[0].name, clusters[0].apiVip, clusters[0].nodes.length]).toEqual(['gw2', '192.0.2.70', 5]);
});

test.concurrent('an edit changes its own lines and no other byte', async () => {
  const original = await read('inventory.yaml');
  await lab.write('operator', `${WORK}/edited.yaml`, original);
  const terminal = await openTerminal(lab, ['wizard', 'edited.yaml']);
  for (const [question, answer] of [
    ['Workers', '192.0.2.82-83 big=192.0.2.90'],
    ['Bootstrap host', 'none'],
  ]) {
    await terminal.choose('What next', 'Change an answer');
    await terminal.choose('Which answer', question);
    await terminal.answer(question, answer);
  }
  await save(terminal);
  expect(await read('edited.yaml')).toBe(
    `${original.replace('2.81', '2.83').replace(/.*bootstrap.*\n/, '')}      - { name: big, address: 192.0.2.90, role: worker }\n`,
  );
});

test.concurrent('a node added to a dual-stack cluster is asked for its second address', async () => {
  await lab.sh('operator', `cp '${CHECKOUT}/inventory/full.yaml' .`);
  const terminal = await openTerminal(lab, ['wizard', 'full.yaml']);
  await terminal.choose('What next', 'Change an answer');
  await terminal.choose('Which cluster', 'ocp');
  await terminal.choose('Which answer', 'Workers');
  await terminal.answer('Workers', '192.0.2.81-83 192.0.2.91');
  await terminal.answer('IPv6 address of worker3', '2001:db8::83');
  await save(terminal);
  expect((await inventory('full.yaml')).clusters[0].nodes.slice(5)).toMatchObject([
    { name: 'infra1', role: 'infra' },
    { name: 'worker3', address: '192.0.2.83', address6: '2001:db8::83' },
  ]);
});

test.concurrent('a file that cannot be written is refused before any question', async () => {
  const terminal = await openTerminal(lab, ['wizard', 'nowhere/new.yaml']);
  expect(await terminal.status()).toBe(1);
  expect(await terminal.screen()).toMatch(/^error: nowhere\/new.yaml: the file cannot be written/);
});
