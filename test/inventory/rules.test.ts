import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { put } from '../../src/inventory/edit.ts';
import { checkInventory } from '../../src/inventory/read.ts';
import { example, problemsOf } from './examples.ts';

/** pair.yaml with changes by dotted path, where `c` is the cluster. */
function pairWith(changes) {
  const data = parse(example('pair'));
  for (const [dotted, value] of Object.entries(changes)) {
    const steps = dotted.replace(/^c\./, 'clusters.0.').split('.');
    put(
      data,
      steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step)),
      value,
    );
  }
  return data;
}

const node = { name: 'one', address: '192.0.2.91', role: 'control-plane' };
const other = { name: 'two', baseDomain: 'example.com', network: '192.0.2.0/24', nodes: [node] };
const second = { ...other, apiVip: '192.0.2.90', ingressVip: '192.0.2.90' };
const vlan = {
  ...second,
  network: '198.51.100.0/24',
  interface: 'vlan20',
  apiVip: '198.51.100.9',
  ingressVip: '198.51.100.9',
  nodes: [{ ...node, address: '198.51.100.10' }],
};
const web = { name: 'web', vip: '192.0.2.77', port: 8443, backends: ['192.0.2.20'] };
const onNodes = { name: 'web', vip: '192.0.2.77', port: 8443, roles: ['worker'] };
const tls = { certificate: 'a.crt', key: 'a.key' };
const shard = { name: 'inner', vip: '192.0.2.76', domain: 'inner.example.com' };
const record = (name, more = {}) => ({ 'dns.records': [{ name, address: '192.0.2.20', ...more }] });
const service = (more, base = web) => ({ services: [{ ...base, ...more }] });

test.each([
  [{ 'c.apiVip': '192.0.2.71' }, 'clusters[0].apiVip', /already the address of node ocp1/],
  [{ 'c.apiVip': '192.0.2.3' }, 'clusters[0].apiVip', /already the address of gateway gw2/],
  [{ 'c.apiVip': '192.0.2.79' }, 'clusters[0].apiVip', /already the bootstrap host/],
  [{ 'c.apiVip': '198.51.100.70' }, 'clusters[0].apiVip', /outside the network 192.0.2.0\/24/],
  [{ 'c.apiVip': '192.0.2.0' }, 'clusters[0].apiVip', /network address/],
  [{ 'c.apiVip': '192.0.2.255' }, 'clusters[0].apiVip', /broadcast address/],
  [{ 'c.apiVip': '192.0.2.70/24' }, 'clusters[0].apiVip', /prefix length/],
  [{ 'c.apiVip': '2001:db8::70' }, 'clusters[0].apiVip', /not IPv4/],
  [{ 'c.apiVip': undefined }, 'clusters[0].apiVip', /has no "apiVip"/],
  [{ 'c.network': '192.0.2.0' }, 'clusters[0].network', /not a network/],
  [{ 'c.network': '192.0.2.0/255.0.255.0' }, 'clusters[0].network', /impossible prefix/],
  [{ 'c.nodes.1.address': '192.0.2.71' }, 'clusters[0].nodes[1].address', /already the address of node ocp1/],
  [{ 'c.nodes.1.address': '127.0.0.1' }, 'clusters[0].nodes[1].address', /loopback/],
  [{ 'c.nodes.1.name': 'OCP1' }, 'clusters[0].nodes[1].name', /duplicate name/],
  [{ 'c.nodes.1.name': 'api' }, 'clusters[0].nodes[1].name', /cannot be named/],
  [{ 'c.nodes': [{ ...node, role: 'worker' }] }, 'clusters[0].nodes', /no control-plane node/],
  [{ 'c.nodes': [] }, 'clusters[0].nodes', /has no "nodes"/],
  [{ 'c.ingress.nodes': ['wroker1'] }, 'clusters[0].ingress.nodes[0]', /no node "wroker1"/],
  [{ 'c.ingress.roles': ['infra'] }, 'clusters[0].ingress.roles', /no node has the role infra/],
  [{ 'c.ingress': { roles: ['worker'], nodes: ['ocp1'] } }, 'clusters[0].ingress.roles', /both/],
  [{ 'c.api.tls': tls }, 'clusters[0].api.tls', /log in with certificates/],
  [{ 'c.ingress.tls': tls }, 'clusters[0].ingress.tls', /no SNI/],
  [{ 'c.nodes.0.address6': '2001:db8::71' }, 'clusters[0].network6', /no IPv6 network/],
  [
    { 'clusters.1': { ...second, network6: '2001:db8::/64', apiVip6: '2001:db8::9' } },
    'clusters[1].nodes[0].address6',
    /no IPv6 address/,
  ],
  [{ 'clusters.1': { ...second, name: 'ocp' } }, 'clusters[1].name', /duplicate name/],
  [
    { 'clusters.1': { ...second, ingressVip: '192.0.2.70' } },
    'clusters[1].ingressVip',
    /already a VIP of cluster ocp/,
  ],
  [{ 'clusters.1': { ...second, interface: 'vlan20' } }, 'clusters[1].network', /overlaps/],
  [
    { 'clusters.1': { ...vlan, gatewayAddresses: { gw1: '198.51.100.2' } } },
    'gateways[1].address',
    /outside the network 198/,
  ],
  [{ 'c.gatewayAddresses': { gw3: '192.0.2.9' } }, 'clusters[0].gatewayAddresses.gw3', /no gateway/],
  [{ 'gateways.1.name': 'gw1' }, 'gateways[1].name', /duplicate name/],
  [{ 'gateways.1.host': '192.0.2.2' }, 'gateways[1].host', /duplicate host/],
  [{ 'gateways.1.host': '-oProxyCommand=id' }, 'gateways[1].host', /not a host/],
  [{ 'gateways.1.address': '192.0.2.2' }, 'gateways[1].address', /already the address of gateway gw1/],
  [
    { 'gateways.2': { name: 'c', host: 'c', interface: 'em0', address: '192.0.2.4' } },
    'gateways',
    /3 entries/,
  ],
  [{ carp: undefined }, 'carp', /through CARP/],
  [{ 'carp.routerVip': '192.0.2.2' }, 'carp.routerVip', /never re-addresses/],
  [{ 'carp.routerVip': '192.0.2.70' }, 'carp.routerVip', /already a VIP/],
  [{ 'carp.vips': [{ address: '192.0.2.9', vhid: 9 }] }, 'carp.vips[0].address', /not a VIP/],
  [{ 'carp.vips': [{ address: '192.0.2.70', vhid: 256 }] }, 'carp.vips[0].vhid', /out of range/],
  [
    { 'carp.vips': [70, 75].map((n) => ({ address: `192.0.2.${n}`, vhid: 9 })) },
    'carp.vips[1].vhid',
    /duplicate/,
  ],
  [{ 'healthChecks.interval': 10 }, 'healthChecks', /for 32 s/],
  [{ 'healthChecks.interval': 2 }, 'healthChecks.timeout', /shorter than the interval/],
  [{ 'healthChecks.interval': '5s' }, 'healthChecks.interval', /whole number/],
  [{ 'c.shards': [{ ...shard, vip: '192.0.2.75' }] }, 'clusters[0].shards[0].vip', /already a VIP/],
  [
    { 'c.shards': [{ ...shard, domain: 'apps.ocp.example.com' }] },
    'clusters[0].shards[0].domain',
    /needs that name/,
  ],
  [
    { 'c.shards': [{ ...shard, domain: 'ocp.example.com' }] },
    'clusters[0].shards[0].domain',
    /made-up names/,
  ],
  [{ 'c.shards': [{ ...shard, httpPort: 22623 }] }, 'clusters[0].shards[0].httpPort', /never exposed/],
  [
    { 'c.ingress.publish': true, 'c.shards': [{ ...shard, publish: true }] },
    'clusters[0].shards[0].publish',
    /WAN address/,
  ],
  [record('API.ocp.example.com.'), 'dns.records[0].name', /needs that name/],
  [record('*.ocp1.ocp.example.com'), 'dns.records[0].name', /needs that name/],
  [record('*.ocp.example.com'), 'dns.records[0].name', /made-up names/],
  [record('nas'), 'dns.records[0].name', /has no domain/],
  [
    record('nas.example.com', { address: '192.0.2.71', ptr: true }),
    'dns.records[0].ptr',
    /already has a PTR/,
  ],
  [
    { ...record('a.example.org'), 'c.ingress.hostnames': 'a.example.org' },
    'dns.records[0].name',
    /already resolves/,
  ],
  [service({ vip: '192.0.2.2' }), 'services[0].vip', /gateway gw1/],
  [service({ vip: '198.51.100.7' }), 'services[0].vip', /outside/],
  [service({ vip: '192.0.2.75', port: 443 }), 'services[0].port', /taken by the ingress/],
  [service({ vip: '192.0.2.1', port: 53 }), 'services[0].port', /DNS/],
  [service({ backends: undefined }), 'services[0].backends', /no backends/],
  [service({ backends: ['192.0.2.75'] }), 'services[0].backends[0]', /is a VIP/],
  [service({ backends: ['2001:db8::1'] }), 'services[0].backends[0]', /different families/],
  [service({ roles: ['worker'] }), 'services[0].backends', /both/],
  [service({ cluster: 'prod' }, onNodes), 'services[0].cluster', /no cluster "prod"/],
  [service({ port: 22, publish: true }), 'services[0].publish', /sshd/],
  ...[22623, 22624, 1936].flatMap((port) => [
    [service({ port, publish: true }), 'services[0].publish', /never exposed/],
    [service({ targetPort: port, publish: true }), 'services[0].publish', /never exposed/],
    [service({ targetPort: port }, onNodes), 'services[0].targetPort', /never exposed/],
    [service({ targetPort: port, backends: ['192.0.2.71'] }), 'services[0].targetPort', /never exposed/],
  ]),
  [service({ tls, vip: '192.0.2.70' }), 'services[0].vip', /log in with certificates/],
  [service({ tls, vip: '192.0.2.75' }), 'services[0].vip', /no SNI/],
  [service({ tls, targetPort: 6443 }, onNodes), 'services[0].tls', /log in with certificates/],
  [
    service({ tls, targetPort: 6443, backends: ['192.0.2.71'] }),
    'services[0].tls',
    /log in with certificates/,
  ],
  [service({ tls, protocol: 'udp' }), 'services[0].tls', /needs TCP/],
  [service({ tls, mode: 'least-states' }), 'services[0].mode', /least-states/],
  [service({ check: { type: 'http', path: '/a" b' } }), 'services[0].check.path', /not a URL path/],
  [{ 'c.sync.services.range': '192.0.2.60-70' }, 'clusters[0].sync.services.range', /holds 192.0.2.70/],
  [{ 'c.sync.services.range': '192.0.2.200-255' }, 'clusters[0].sync.services.range', /broadcast/],
  [{ 'c.sync.services.range': '192.0.2.220-200' }, 'clusters[0].sync.services.range', /not a range/],
])('refuses %j', (changes, place, cause) => {
  expect(problemsOf(() => checkInventory(pairWith(changes)))).toEqual([
    { place, cause: expect.stringMatching(cause), fix: expect.any(String) },
  ]);
});

test.each([
  [{ 'c.ingressVip': '192.0.2.70' }, { clusters: [{ ingressVip: '192.0.2.70' }] }],
  [{ 'c.loadBalancer': false, 'c.apiVip': '203.0.113.9' }, { clusters: [{ apiVip: '203.0.113.9' }] }],
  [{ 'clusters.1': { ...other, loadBalancer: 'no' } }, { clusters: [{}, { apiVip: '192.0.2.91' }] }],
  [{ 'c.api.allowFrom': '192.0.2.9' }, { clusters: [{ api: { allowFrom: ['192.0.2.9/32'] } }] }],
  [{ 'c.network6': '2001:0DB8::1/64' }, { clusters: [{ network6: '2001:db8::/64' }] }],
  [{ 'c.ingress.nodes': ['ocp1.ocp.example.com'] }, { clusters: [{ ingress: { nodes: ['ocp1'] } }] }],
  [{ healthChecks: { interval: 9, timeout: 3000 } }, { healthChecks: { retry: 2 } }],
  [service({}, onNodes), { services: [{ cluster: 'ocp', targetPort: 8443, check: { type: 'tcp' } }] }],
  [service({ vip: '192.0.2.75', port: 443, protocol: 'UDP' }), { services: [{ check: { type: 'icmp' } }] }],
  [
    service({ check: 'http', mode: 'roundrobin' }),
    { services: [{ check: { path: '/' }, mode: 'round-robin' }] },
  ],
  [
    { 'c.sync.services.range': '192.0.2.77 - 78', ...service({}) },
    { clusters: [{ sync: { services: { range: '192.0.2.77-192.0.2.78' } } }] },
  ],
])('accepts %j', (changes, expected) => {
  expect(checkInventory(pairWith(changes))).toMatchObject(expected);
});
