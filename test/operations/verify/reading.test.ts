import { expect, test } from 'vitest';
import { readConfigured } from '../../../src/features/relayd/settings.ts';
import { reverseName } from '../../../src/features/unbound/conf.ts';
import { buildTopology } from '../../../src/inventory/topology/topology.ts';
import { clusterNames, nameOutcomes } from '../../../src/features/unbound/verify/names.ts';
import { isFor, relaydRules } from '../../../src/operations/verify/observation.ts';
import { parseDig } from '../../../src/features/unbound/verify/resolvers.ts';
import { compact, everything } from '../../inventory/topology/inventories.ts';
import { captured } from '../../openbsd/capture.ts';
import { render } from '../../roles/render.ts';

const configured = (text) => readConfigured({ files: new Map([['/etc/relayd.conf', text]]) });

test('parent ids lead to the redirect that makes the check, in a file with every feature', () => {
  const found = configured(render(everything()).text('/etc/ocpgw/relayd.conf'));
  const pools = buildTopology(everything(), 'gw1').pools;
  expect(pools.map(({ name }) => found.get(name).port)).toEqual(pools.map(({ port }) => port));
  expect(found.get('ocp.inner-https').parents).toEqual(['probe_ocp.inner-http']);
  expect(found.get('ocp-https6').parents).toEqual(['probe_ocp-http6']);
  expect(found.get('ocp-api')).toMatchObject({ parents: [], worstCase: 17 });
});

test("what a file leaves out is relayd's default", () => {
  const text =
    'table <t> { 192.0.2.71 retry 2 }\nredirect "r" {\nlisten on 192.0.2.70 port 80\nforward to <t> check tcp\n}\n';
  expect(configured(text).get('r')).toMatchObject({ targetPort: 80, worstCase: 30.2 });
});

test("a redirect's rule is found in what OpenBSD prints, and not by a part of its port", () => {
  const rules = relaydRules.parse(captured('pfctl-relayd-anchors.all-up'));
  const found = (port) => rules.filter((rule) => isFor(rule, '192.0.2.70', port)).length;
  expect([found(6443), found(644), found(443)]).toEqual([1, 0, 0]);
});

test('reverse names', () => {
  expect(reverseName('192.0.2.71')).toBe('71.2.0.192.in-addr.arpa');
  expect(reverseName('2001:db8::71')).toBe(`1.7.${'0.'.repeat(22)}8.b.d.0.1.0.0.2.ip6.arpa`);
});

test("dig's replies go to their questions, past a CNAME, a failure and a lost one", () => {
  const reply = (status, name, ...records) =>
    [`;; ->>HEADER<<- opcode: QUERY, status: ${status}, id: 1`, `;${name}.\t\tIN\tA`, ...records, ''].join(
      '\n',
    );
  const text =
    reply(
      'NOERROR',
      'a.example',
      'a.example.\t60\tIN\tCNAME\tlb.example.',
      'lb.example. 60 IN A 192.0.2.70',
    ) +
    reply('SERVFAIL', 'c.example') +
    reply('NXDOMAIN', 'd.example');
  const questions = ['a', 'b', 'c', 'd'].map((name) => ({ name: `${name}.example`, type: 'A' }));
  expect(parseDig(text, questions)).toEqual([['192.0.2.70'], undefined, undefined, []]);
});

test.each([
  [['ocp1.ocp.example.com'], 'pass'],
  [['ocp1.lan'], 'pass'],
  [['ocp10.lan'], 'fail'],
  [['ocp1.ocp.example.com', 'ocp1.lan'], 'fail'],
])("a node's PTR of %j is a %s", async (names, result) => {
  const wanted = clusterNames(compact().clusters[0]).filter(({ name }) => name === '192.0.2.71');
  const outcomes = await nameOutcomes(wanted, { address: '192.0.2.1', ask: async () => [names] }, 'fix');
  expect(outcomes['dns-host-ptr'].result).toBe(result);
});
