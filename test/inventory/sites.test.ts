import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { checkInventory } from '../../src/inventory/check.ts';
import { parseInventory } from '../../src/inventory/read.ts';
import { addBootstrap } from '../../src/operations/maintenance/operations.ts';
import { render } from '../roles/render.ts';
import { example, problemsOf } from './examples.ts';

const compact = parseInventory(example('compact'), 'compact');
const SUBNET = '198.51.100.0/24';
const far = { name: 'far1', address: '198.51.100.81', role: 'worker' };
const twoSubnets = { subnets: [SUBNET], nodes: [...compact.clusters[0].nodes, far] };
const ipv6Only = {
  network: '2001:db8::/64',
  apiVip: '2001:db8::70',
  ingressVip: '2001:db8::75',
  nodes: [{ name: 'ocp1', address: '2001:db8::71', role: 'control-plane' }],
};
const withAddress6 = { gateways: [{ ...compact.gateways[0], address6: '2001:db8::1' }] };

const inventoryWith = (cluster, top = {}) =>
  checkInventory({ ...compact, ...top, clusters: [{ ...compact.clusters[0], ...cluster }] });
const records = (...all) => ({ dns: { records: all } });
const www = 'www.example.org';

// prettier-ignore
test.each([
  [{ nodes: twoSubnets.nodes }, {}, 'nodes[3].address', /outside the network.*"subnets"/],
  [{ subnets: ['192.0.2.128/25'] }, {}, 'subnets[0].network', /overlaps 192.0.2.0/],
  [{ subnets: ['2001:db8:1::/64'] }, {}, 'subnets[0].network', /network6/],
  [{ subnets: [{ network: SUBNET, interface: 'igc3' }] }, {}, 'subnets[0].gatewayAddresses', /no address for gw1/],
  [{ ...twoSubnets, ingressVip: '198.51.100.9' }, {}, 'ingressVip', /outside the network/],
  [ipv6Only, {}, 'gateways[0].address6', /IPv6, and the gateway has no such/],
  [{ ...ipv6Only, apiVip: '192.0.2.70' }, withAddress6, 'apiVip', /not IPv6/],
  [{ ...ipv6Only, apiVip6: '2001:db8::9' }, withAddress6, 'apiVip6', /for dual stack/],
  [{ network6: '2001:db8:1::/64' }, withAddress6, 'address6', /outside the network/],
  [{ ironic: {}, loadBalancer: false }, {}, 'ironic', /loadBalancer is false/],
  [{ ironic: {} }, { services: [{ name: 'a', vip: '192.0.2.70', port: 6385, backends: ['192.0.2.9'] }] }, 'port', /Ironic/],
  [{}, records({ name: www }), 'address', /no value/],
  [{}, records({ name: www, txt: 'a', address: '192.0.2.9' }), 'txt', /both/],
  [{}, records({ name: www, txt: 'a\nb' }), 'txt', /one line/],
  [{}, records({ name: www, txt: 'é'.repeat(300) }), 'txt', /the most is 1700/],
  [{}, records({ name: '*.example.org', txt: 'a' }), 'name', /wildcard/],
  [{}, records({ name: www, cname: 'a.example.org' }, { name: www, txt: 'a' }), 'name', /no other record/],
  [{}, records({ name: www, cname: www }), 'name', /circle/],
  [{}, records({ name: 'example.com', cname: www }), 'name', /hide the cluster's domain/],
  [{}, records({ name: 'api.ocp.example.com', cname: www }), 'name', /needs that name/],
  [{ ingress: { hostnames: www } }, records({ name: www, cname: 'a.example.org' }), 'name', /cannot be an alias/],
])('refuses %j with %j', (cluster, top, place, message) => {
  const problems = problemsOf(() => inventoryWith(cluster, top));
  expect(problems.map((one) => one.place.slice(-place.length))).toEqual([place]);
  expect(`${problems[0].cause} ${problems[0].fix}`).toMatch(message);
});

test.each([
  [twoSubnets, {}, '198.51.100.79'],
  [ipv6Only, withAddress6, '2001:db8::79'],
])('a bootstrap host can be added to %j', (cluster, top, address) => {
  const inventory = inventoryWith(cluster, top);
  const edited = addBootstrap(inventory.clusters, address).edit(stringify(inventory));
  expect(parseInventory(edited, 'edited').clusters[0].bootstrap).toBe(address);
});

const ATTACHED = { networks: { igc3: [SUBNET] } };
const TAG = 'tagged "ocpgw_192.0.2.75" nat-to 192.0.2.75';
const [FROM, TO] = [`match out from ${SUBNET} ${TAG}`, `match out from ! 192.0.2.75 to ${SUBNET} ${TAG}`];

test.each([
  ['on a VLAN', ATTACHED, [`match out on igc3 from ${SUBNET} ${TAG}`], []],
  ['behind a router', {}, [FROM], [TO]],
  ['behind a router, under a "pass quick"', { quickExits: { igc1: 'all' } }, [FROM, TO], [TO]],
])('a subnet %s is translated as it needs', (_, pf, first, last) => {
  const { text } = render(inventoryWith(twoSubnets), { pf });
  const rules = (path) =>
    text(path)
      .split('\n')
      .filter((line) => line.includes(SUBNET) && line.endsWith(TAG));
  expect([rules('/etc/ocpgw/pf.conf'), rules('/etc/ocpgw/pf-last.conf')]).toEqual([first, last]);
});

test("a subnet's addresses are taken for forged on the WAN, and its nodes gain the resolver", () => {
  const { text } = render(inventoryWith(twoSubnets));
  expect(text('/etc/ocpgw/pf.conf')).toContain(
    `on egress proto tcp from { 192.0.2.0/24 ${SUBNET} } to 192.0.2.70 port { 22623 22624 }`,
  );
  expect(text('/var/unbound/etc/ocpgw.conf')).toContain(`access-control: ${SUBNET} allow`);
});

const nas = { name: 'nas.lan', type: 'A', value: '192.0.2.20' };

// prettier-ignore
test.each([
  ["the owner's name", [{ name: www, cname: 'nas.lan' }], ['A 192.0.2.20', 'CNAME nas.lan.']],
  ['an outside name', [{ name: www, cname: 'a.example.net' }], ['redirect', 'CNAME a.example.net.']],
  ['another alias', [{ name: www, cname: 'b.lan' }, { name: 'b.lan', cname: 'a.example.net' }], ['redirect', 'CNAME a.example.net.']],
  ['a node, as a wildcard', [{ name: `*.${www}`, cname: 'ocp1.ocp.example.com' }], ['redirect', 'A 192.0.2.71']],
])('an alias of %s', (_, all, wanted) => {
  const conf = render(inventoryWith({}, records(...all)), { unbound: { data: [nas] } }).text('/var/unbound/etc/ocpgw.conf');
  const lines = [...conf.matchAll(/["']www\.example\.org\."? (?:300 IN )?([^"'\n]*)/g)];
  expect(lines.map(([, rest]) => rest)).toEqual(wanted);
});
