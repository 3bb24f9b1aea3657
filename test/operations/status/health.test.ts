import { expect, test } from 'vitest';
import { poolHealth } from '../../../src/features/relayd/health.ts';
import { relaydHosts, relaydSummary } from '../../../src/features/relayd/relayctl.ts';
import { buildTopology } from '../../../src/inventory/topology/topology.ts';
import { Facts } from '../../../src/openbsd/fact.ts';
import { differences } from '../../../src/operations/gateways/edits.ts';
import { compact, node } from '../../inventory/topology/inventories.ts';
import { captured } from '../../openbsd/capture.ts';

function seen(capture, inventory = compact({ ingress: { probe: 'http' } })) {
  const facts = new Facts();
  facts.record(relaydSummary.command, captured(`relayctl-show-summary.${capture}`));
  facts.record(relaydHosts.command, captured(`relayctl-show-hosts.${capture}`));
  return Object.fromEntries(
    poolHealth(buildTopology(inventory, 'gw1').pools, facts).map((pool) => [pool.name, pool]),
  );
}

test("a router that is not ready is down for its probe's reason", () => {
  expect(seen('one-router-down')['ocp-https'].members).toMatchObject([
    { name: 'ocp1', state: 'up' },
    {
      name: 'ocp2',
      state: 'down',
      why: '/healthz/ready says not ready',
      error: 'http code mismatch',
      wasUp: true,
    },
    { name: 'ocp3', state: 'up' },
  ]);
});

test('a dead node gives no answer', () => {
  expect(seen('one-node-dead')['ocp-api'].members[2]).toMatchObject({ state: 'down', why: 'no answer' });
});

test('what relayd does not list is absent, or drained', () => {
  const pools = seen('all-up', compact({ nodes: [node(1), node(4), node(6, { drained: true })] }));
  expect(pools['ocp-api'].members.map(({ state }) => state)).toEqual(['up', 'absent', 'drained']);
  expect([pools['ocp-api'].frontend, pools['ocp-mcs_http'].frontend]).toEqual([true, false]);
});

test.each([
  [{ bootstrap: '192.0.2.79' }, ['clusters.ocp.bootstrap: added 192.0.2.79']],
  [
    { nodes: [node(1), node(3, { drained: true })] },
    ['clusters.ocp.nodes.ocp2: removed', 'clusters.ocp.nodes.ocp3.drained: false -> true'],
  ],
  [
    { nodes: [node(1), node(2), node(3), node(4, { name: 'constructor' })] },
    ['clusters.ocp.nodes.constructor: added'],
  ],
  [{ nodes: [node(2), node(1), node(3)] }, ['clusters.ocp.nodes: in another order']],
  [{ api: { allowFrom: ['192.0.2.0/25'] } }, ['clusters.ocp.api.allowFrom: added ["192.0.2.0/25"]']],
])('the edit %j is named', (edit, texts) => {
  expect(differences(compact(), compact(edit)).map(({ text }) => text)).toEqual(texts);
});

test('how an operator logs in is no edit', () => {
  const gateways = [{ ...compact().gateways[0], host: 'router', user: 'root' }];
  expect(differences(compact(), compact({}, { gateways }))).toEqual([]);
});
