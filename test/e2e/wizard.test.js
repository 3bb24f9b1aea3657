// The wizard in tmux, against one gateway.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseInventory } from '../../src/inventory/read.ts';
import { CHECKOUT, startLab, until, WORK } from '../lab/harness.js';
import { succeed } from './serving.js';
import { currentNode, openTerminal } from './wizard-terminal.js';

let lab;
beforeAll(async () => void (lab = await startLab()));
afterAll(() => lab?.stop());

const read = (name) => lab.read('operator', `${WORK}/${name}`);
const inventory = async (name) => parseInventory(await read(name), name);
const listing = () => lab.sh('operator', 'ls -A');

const current = currentNode();
const NODES = [
  ['this Node', process.execPath],
  ['the current Node', current],
];

describe.for(NODES)('on %s', ([, node]) => {
  function needNode({ skip }) {
    if (node) return;
    const why = 'micromamba is not installed, so the wizard was not tested on the current Node';
    if (process.env.CI === 'true') throw new Error(why);
    console.warn(why);
    skip(why);
  }

  test('from the first question to traffic through the VIP', async (context) => {
    needNode(context);
    await lab.sh('operator', 'rm -f new.yaml; : >~/.ssh/known_hosts');
    const fingerprints = await lab.sh('operator', 'ssh-keyscan 192.0.2.1 | ssh-keygen -lf -');
    const terminal = await openTerminal(lab, ['wizard', 'new.yaml'], node);
    await terminal.answer('Gateway', 'admin@192.0.2.1');
    expect(fingerprints).toContain(/SHA256:\S+/.exec(await terminal.asked('Trust this key'))[0]);
    await terminal.type('y');
    expect(await terminal.asked('Interface')).toMatch(/doas works[^]*igc0 .*default route/);
    await terminal.press('Enter');
    await terminal.choose('Number of gateways', 'One');
    await terminal.answer('Cluster name');
    await terminal.answer('Base domain', 'Example.com.');
    await terminal.answer('Network');
    await terminal.choose('Kind of cluster', 'Compact');

    await terminal.asked('Control plane');
    await terminal.type('198.51.100.71');
    await terminal.sees('outside the network 192.0.2.0/24');
    await terminal.press('C-u');
    await terminal.answer('Control plane', '192.0.2.71-73');
    await terminal.answer('Node names');
    await terminal.answer('Bootstrap host');
    await terminal.answer('API VIP');
    await terminal.answer('Ingress VIP', '192.0.2.50');
    await terminal.sees(/another host \(\S+\) answers for 192.0.2.50/);
    await terminal.press('BSpace', 'BSpace');
    await terminal.answer('Ingress VIP', '75');

    expect(await terminal.asked('What next')).toMatch(
      /192.0.2.70 +api.ocp.example.com.*\n.*71-73 +ocp1, ocp2, ocp3/,
    );
    await terminal.choose('What next', 'Save, plan and apply');
    await terminal.asked('Make these changes');
    await terminal.type('y');
    expect(await terminal.status()).toBe(0);

    expect(await inventory('new.yaml')).toEqual(await inventory('inventory.yaml'));
    expect(await read('new.yaml')).toMatch(/^# yaml-language-server: \$schema=file:.*schema.json\n/);
    await until(() => lab.sh('lan-client', 'curl -sf -m 2 http://192.0.2.75/'), 30);

    // The other Node must find an empty gateway too.
    await succeed(lab, 'destroy', 'new.yaml', '--yes');
  });

  test('Ctrl-C writes nothing and exits 130', async (context) => {
    needNode(context);
    const before = [await listing(), await read('inventory.yaml')];
    const fresh = await openTerminal(lab, ['wizard', 'never.yaml'], node);
    const editing = await openTerminal(lab, ['wizard'], node);
    await fresh.asked('Gateway');
    await fresh.press('192.0', 'C-c');
    await editing.choose('What next', 'Change an answer');
    await editing.choose('Which answer', 'Cluster name');
    await editing.answer('Cluster name', 'other');
    await editing.sees('api.other.example.com');
    await editing.asked('What next');
    await editing.press('C-c');
    expect([await fresh.status(), await editing.status()]).toEqual([130, 130]);
    expect([await listing(), await read('inventory.yaml')]).toEqual(before);
  });
});

test('without a terminal it names import, which needs none', async () => {
  expect(await lab.run('wizard')).toMatchObject({ status: 1, stderr: expect.stringContaining('import') });

  const files = ['install-config', 'agent-config'].map(
    (name) => `${CHECKOUT}/test/fixtures/import/${name}.yaml`,
  );
  const args = [
    'import',
    ...files,
    '--gateway',
    'admin@192.0.2.1',
    '--interface',
    'igc1',
    '--out',
    'imported.yaml',
  ];
  expect(await lab.run(...args)).toMatchObject({ status: 0, stdout: '' });
  // The installer's files also hold MAC addresses, and ask for Ironic's ports.
  const expected = await inventory('inventory.yaml');
  const [cluster] = expected.clusters;
  cluster.nodes.forEach((node, index) => (node.mac = `00:00:5e:00:53:0${index + 1}`));
  cluster.ironic = { allowFrom: [], inspector: true };
  expect(await inventory('imported.yaml')).toEqual(expected);
  expect(await lab.run(...args)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('already exists'),
  });
});
