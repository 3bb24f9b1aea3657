import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { escapeMarkdown, formatMarkdown } from '../../../src/cli/markdown-view.ts';
import { formatSummary } from '../../../src/cli/summary-view.ts';
import { checkInventory, parseInventory } from '../../../src/inventory/read.ts';
import { stockSurvey } from '../../../src/operations/apply/survey.ts';
import { effectsOf } from '../../../src/operations/review/effects.ts';
import { example } from '../../inventory/examples.ts';

const session = { payloads: { secrets: () => ({}) }, state: { secrets: {} } };
const step = (role, change = {}, task = {}) => ({
  task: { role, module: 'pf', params: {}, handler: true, builtIn: true, ...task },
  changes: [{ summary: 'load', ...change }],
});
const ALL = ['pf', 'relayd', 'unbound'].map((role) => step(role));
const RESTART = [
  step('relayd', { summary: 'prepare to restart relayd' }),
  step('relayd', { service: { name: 'relayd', action: 'restart' } }),
];

function manifestWith(edit) {
  const data = structuredClone(parseInventory(example('compact'), 'compact.yaml'));
  edit?.(data.clusters[0], data);
  return { inventory: checkInventory(data), tasks: [step('pf').task] };
}

function told(topic, { from, to, steps = ALL, previous = manifestWith(from), owners = {} }) {
  const plan = { gateway: 'gw1', changed: true, tasks: steps, previous, manifest: manifestWith(to) };
  const features = { ...stockSurvey.features };
  for (const name in owners) features[name] = { ...features[name], ...owners[name] };
  const effects = effectsOf(session, plan, { ...stockSurvey, features });
  return effects.filter((effect) => effect.topic === topic).map(({ text }) => text);
}

const drain = (cluster) => (cluster.nodes[2].drained = true);
const worker = (cluster) => cluster.nodes.push({ name: 'worker1', address: '192.0.2.81', role: 'worker' });
const apiFor =
  (...sources) =>
  (cluster) =>
    (cluster.api.allowFrom = sources);

test.each([
  [{ to: drain }, ['ocp3 is drained, and leaves the ocp API, ocp machine config and ocp ingress pools']],
  [{ to: worker }, ['worker1 joins the ocp ingress pool', 'worker1.ocp.example.com starts to resolve']],
  [{ from: worker }, ['worker1 leaves the ocp ingress pool', 'worker1.ocp.example.com stops resolving']],
  // As with --tags: a role without steps has no effect.
  [{ to: worker, steps: [step('unbound')] }, ['worker1.ocp.example.com starts to resolve']],
  [
    { to: (cluster) => (cluster.machineConfig.plainHttp = false) },
    ['no longer served: ocp machine config (192.0.2.70 port 22624)'],
  ],
  [{ steps: RESTART }, ['relayd restarts under a hold; no connection is refused by the restart']],
  [
    { steps: RESTART, owners: { relayd: { services: ['mail'] } } },
    ['relayd restarts under a hold; that interrupts only mail'],
  ],
  [
    { steps: [step('other', { summary: 'start snmpd', service: { name: 'snmpd', action: 'start' } })] },
    ['snmpd starts'],
  ],
  [
    { steps: [step('banner', { summary: 'create /etc/motd' }, { builtIn: false })] },
    ['role banner: create /etc/motd'],
  ],
])('what a plan means: %#', (change, sentences) => {
  expect(told('service', change)).toEqual(sentences);
});

const API = 'ocp API (192.0.2.70 port 6443)';

test.each([
  [{ to: drain }, []],
  [{ to: worker }, ['worker1 gains access to ocp machine config (192.0.2.70 ports 22623, 22624)']],
  [
    { to: (cluster) => (cluster.ingress.publish = true) },
    ['anyone on the WAN gains access to ocp ingress (the WAN address ports 80, 443)'],
  ],
  [
    { to: (_, { dns }) => (dns.allowFrom = ['10.0.0.0/8']) },
    ["10.0.0.0/8 gains access to the gateway's DNS (port 53)"],
  ],
  [{ from: apiFor('10.1.0.0/16'), to: apiFor('10.0.0.0/8') }, [`10.0.0.0/8 gains access to ${API}`]],
  [
    { from: apiFor('10.1.0.0/16', '10.2.0.0/16'), to: apiFor('10.1.0.0/16') },
    [`10.2.0.0/16 loses access to ${API}`],
  ],
  [
    { to: apiFor('192.0.2.10') },
    [
      `192.0.2.0/24 and any other inside network that pf.conf lets through lose access to ${API}, except for the clients that stay listed`,
    ],
  ],
  [
    { steps: [step('pf', {}, { builtIn: false })] },
    ['not judged here, so read the diffs: your own roles and templates'],
  ],
])('who gains or loses access: %#', (change, sentences) => {
  expect(told('access', change)).toEqual(sentences);
});

test('the upgrade from release 0.1.0 names the networks that lose access', () => {
  const stored = readFileSync(
    new URL('../../fixtures/stored/1/gateways.single.json', import.meta.url),
    'utf8',
  );
  const { text } = JSON.parse(stored).gateways.gw1.find(({ path }) => path === '/var/db/ocpgw/manifest.json');
  const previous = { ...JSON.parse(text), release: '0.1.0' };
  const networks = { igc0: ['203.0.113.0/26'], igc1: ['192.0.2.0/24'], igc3: ['198.51.100.0/24'] };
  const access = (blockedPorts) =>
    told('access', {
      previous,
      to: worker,
      owners: { pf: { networks, egress: ['igc0'], blockedPorts } },
    }).join('\n');

  expect(access([{ low: 0, high: 65535 }])).toContain(
    `198.51.100.0/24 and any network behind a router lose access to ${API}`,
  );
  expect(access([])).not.toContain(`lose access to ${API}`);
  expect(access([])).toContain("198.51.100.0/24 loses access to the gateway's DNS");
});

test('a summary stays within 40 lines, and says what it leaves out', () => {
  const effects = ['service', 'access', 'inventory'].flatMap((topic) =>
    Array.from({ length: 100 }, (_, index) => ({ topic, text: `line ${index}` })),
  );
  const summary = formatSummary(
    ['gw1', 'gw2'].map((name) => ({ name, changed: true, effects, changes: [] })),
  );
  expect(summary.split('\n').length).toBeLessThanOrEqual(40);
  expect(summary).toContain('and 87 more');
});

test.each([
  ['*.apps.example.com and _x_', '\\*.apps.example.com and \\_x\\_'],
  ['<img src=x> [a](b) `c`', '\\<img src=x\\> \\[a\\](b) \\`c\\`'],
  ['one\n\n# two', 'one \\#&#8203; two'],
  ['- item', '\\- item'],
  ['1. item', '1\\. item'],
  ['192.0.2.1 gains', '192.0.2.1 gains'],
  ['@all https://example.com', '@&#8203;all https:&#8203;//example.com'],
])('Markdown shows %j as text', (text, escaped) => {
  expect(escapeMarkdown(text)).toBe(escaped);
});

test('a diff cannot close its own fence', () => {
  const changes = [{ role: 'banner', summary: 'update', diff: ' ```\n+</details>' }];
  const markdown = formatMarkdown([{ name: 'gw1', changed: true, effects: [], changes }], [], false);
  expect(markdown).toContain('````diff\n ```\n+</details>\n````');
});
