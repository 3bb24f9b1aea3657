// The rules of the front address, as the lab's relayd parses and evaluates them.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { poolsAtRisk } from '../../src/operations/apply/outage.ts';
import { buildTopology } from '../../src/inventory/topology/topology.ts';
import { compact, node, pair } from '../inventory/topology/inventories.ts';
import { readConfig } from '../lab/relayd/config.js';
import { filter } from '../lab/relayd/filter.js';
import { render } from './render.ts';

const TLS = { certificate: 'a.crt', key: 'a.key' };
const SHARD = { name: 'inner', vip: '192.0.2.76', domain: 'inner.example.net', httpPort: 8080 };
const SERVICE = {
  name: 'git',
  vip: '192.0.2.77',
  port: 3000,
  cluster: 'ocp',
  check: { type: 'tcp', port: 22 },
};
const SITES = [
  {
    name: 'all',
    hostnames: ['*.example.com', '*.example.org'],
    cluster: 'ocp',
    tls: { ...TLS, backendCa: 'ca' },
  },
  { name: 'inner', hostnames: '*.in.example.org', cluster: 'ocp', shard: 'inner' },
  { name: 'git', hostnames: 'git.in.example.org', service: 'git', tls: TLS, plainHttp: false },
  { name: 'web', hostnames: 'web.example.org', backends: ['192.0.2.40'], tls: TLS },
];

const inventoryOf = (sites = SITES, front = {}, cluster = {}, example = compact) =>
  example(
    { shards: [SHARD], ...cluster },
    { services: [SERVICE], front: { vip: '192.0.2.90', sites, ...front } },
  );

/** The parser would look for the certificates in /etc/ssl. */
function parsed(inventory) {
  const text = render(inventory).text('/etc/ocpgw/relayd.conf');
  const stdin = text.replace(/^\ttls .*\n| tls$/gm, '');
  return readConfig({ f: '-', D: [] }, { stdin, warn: expect.fail, isLocal: () => true });
}

function ask({ relays }, relay, rawHeaders, method = 'GET') {
  const { rules } = relays.find(({ name }) => name === relay).protocol;
  const macros = { REMOTE_ADDR: '198.51.100.50', SERVER_PORT: '80' };
  return filter(rules, { direction: 'request', method, rawHeaders }, { macros });
}

const config = parsed(inventoryOf());
const tableFor = (...request) => {
  const { passes, table } = ask(config, ...request);
  return passes ? table : 'refused';
};

test.each([
  ['web.example.org', 'web-front80', 'web-front443'],
  ['WEB.Example.org', 'web-front80', 'web-front443'],
  ['web.example.org:80', 'web-front80', 'refused'],
  ['web.example.org:443', 'refused', 'web-front443'],
  ['a.b.example.org', 'all-front80', 'front_all-front443'],
  ['a.in.example.org', 'inner-front80', 'refused'],
  ['git.in.example.org', 'refused', 'git-front443'],
  ...[
    'example.org',
    'web.example.org.evil.test',
    '192.0.2.90',
    '',
    'console.apps.ocp.example.com',
    'console.apps.ocp.example.com/.example.org',
    'secret.test:1.example.org',
    'secret.test .example.org',
  ].map((host) => [host, 'refused', 'refused']),
])('Host "%s" goes to %s on 80, and to %s on 443', (host, ...tables) => {
  expect(['front_80', 'front_443'].map((relay) => tableFor(relay, ['host', host]))).toEqual(tables);
});

test('a request without a Host, and a tunnel, are refused', () => {
  expect(tableFor('front_80', [])).toBe('refused');
  expect(tableFor('front_80', ['Host', 'web.example.org'], 'CONNECT')).toBe('refused');
});

test("a client's forwarding headers are replaced, however many it sends", () => {
  const values = (name, times) => {
    const forged = Array(times).fill([name, 'forged']).flat();
    const { headers } = ask(config, 'front_80', ['Host', 'web.example.org', ...forged]);
    return headers.filter(([key]) => key === name).map(([, value]) => value);
  };
  expect(values('X-Forwarded-For', 0)).toEqual(['198.51.100.50']);
  expect(values('X-Forwarded-For', 2)).toEqual(['198.51.100.50']);
  const others = ['Forwarded', 'X-Real-IP', 'X-Forwarded-Host', 'X-Forwarded-Proto', 'X-Forwarded-Port'];
  expect(others.flatMap((name) => values(name, 2))).toEqual([
    'for=198.51.100.50;proto=http',
    '198.51.100.50',
    'web.example.org',
    'http',
    '80',
  ]);
});

test.each([1, 25, 100, 1234])('a body of %i MB or more is refused, by a TLS service too', (maxBodyMb) => {
  const services = [{ ...SERVICE, tls: { ...TLS, maxBodyMb } }];
  const limited = parsed(
    compact({}, { services, front: { vip: '192.0.2.90', maxBodyMb, sites: [SITES[3]] } }),
  );
  const limit = maxBodyMb * 1e6;
  const lengths = fc.oneof(fc.nat({ max: limit * 20 }), fc.constantFrom(0, limit - 1, limit));
  fc.assert(
    fc.property(lengths, fc.constantFrom('front_80', 'git-tcp'), (length, relay) => {
      const headers = ['Host', 'web.example.org', 'content-length', String(length)];
      expect(ask(limited, relay, headers, 'POST').passes).toBe(length < limit);
    }),
  );
});

test("relayd's memory is limited, unless the owner's own services share it", () => {
  const loginClass = (survey) => render(inventoryOf(), survey).text('/etc/login.conf.d/relayd');
  expect(loginClass()).toContain(':datasize-max=528M:');
  expect(loginClass({ relayd: { services: ['www'] } })).toBeUndefined();
});

test.each([false, true])('every parent id is that of the same node (one drained: %s)', (drained) => {
  const nodes = [node(1), node(2, { drained }), node(3)];
  const { tables } = parsed(inventoryOf(SITES, {}, { nodes }));
  const hosts = new Map(tables.flatMap((table) => table.hosts.map((host) => [host.id, { ...host, table }])));
  const children = [...hosts.values()].filter(({ parent, table }) => parent && table.name.includes('-front'));
  expect(children).toHaveLength(13);
  for (const { address, parent } of children) {
    expect(hosts.get(parent).address).toBe(address);
    expect(Boolean(hosts.get(parent).table.disabled)).toBe(drained && address === '192.0.2.72');
  }
});

test('on a pair the address is shared, and pf passes it to relayd without a redirect', () => {
  const inventory = inventoryOf(SITES, { publish: true }, {}, pair);
  for (const gateway of ['gw1', 'gw2'])
    expect(buildTopology(inventory, gateway).vips.map(({ address }) => address)).toContain('192.0.2.90');
  const rules = render(inventory).text('/etc/ocpgw/pf.conf');
  expect(rules.match(/^match.*192.0.2.90.*$/gm).sort()).toEqual([
    'match in on egress inet proto tcp to (egress:0) port 443 rdr-to 192.0.2.90',
    'match in on egress inet proto tcp to (egress:0) port 80 rdr-to 192.0.2.90',
    'match in proto tcp to 192.0.2.90 port 443 tag "ocpgw_local"',
    'match in proto tcp to 192.0.2.90 port 80 tag "ocpgw_local"',
  ]);
});

test('a cluster that holds its own VIPs is reached through its ingress VIP', () => {
  const front = { vip: '192.0.2.90', sites: [SITES[0]] };
  const { tables } = parsed(compact({ loadBalancer: false }, { front }));
  expect(tables.map(({ name, hosts }) => `${name} ${hosts.map(({ address }) => address)}`)).toEqual([
    'all-front443:443 192.0.2.75',
    'all-front80:80 192.0.2.75',
    'front_all-front443:62000 127.0.0.1',
  ]);
});

test('a site is at risk by its names, whatever it is called and whoever shares its port', () => {
  const pools = (sites) => buildTopology(inventoryOf(sites), 'gw1').pools;
  const up = (pool) => ({ ...pool, members: pool.members.map((member) => ({ ...member, state: 'up' })) });
  const risks = (web) =>
    poolsAtRisk(pools(SITES).map(up), pools([...SITES.slice(0, 3), ...web])).map(
      ({ now, next }) => `${now.name} ${next?.name}`,
    );
  expect(risks([{ ...SITES[3], name: 'renamed' }])).toEqual([]);
  expect(risks([{ ...SITES[3], port: 81 }])).toEqual([
    'web-front80 web-front80',
    'web-front443 web-front443',
  ]);
  expect(risks([])).toEqual(['web-front80 undefined', 'web-front443 undefined']);
});

describe('the inventory refuses', () => {
  const site = { name: 'a', hostnames: 'a.example.org', cluster: 'ocp' };
  const servers = { ...site, cluster: undefined, backends: '192.0.2.71' };
  test.each([
    [{ ...site, hostnames: 'oauth-openshift.apps.ocp.example.com' }, 'OAuth needs TLS passthrough'],
    [{ ...site, hostnames: '*.apps.ocp.example.com' }, 'stays on its ingress VIP'],
    [{ ...site, hostnames: 'api.ocp.example.com' }, 'cluster ocp needs that name'],
    [{ ...site, hostnames: '*.inner.example.net' }, 'already resolves to'],
    [{ ...site, hostnames: 'web.example.org' }, 'already belongs to site web'],
    [{ ...site, hostnames: 'a.example.org" pass' }, 'not a domain name'],
    [{ ...site, hostnames: [] }, 'has no names'],
    [{ ...site, tls: 'passthrough' }, 'TLS cannot pass through'],
    [{ ...site, cluster: 'nope' }, 'there is no cluster "nope"'],
    [{ ...site, shard: 'nope' }, 'there is no shard "nope"'],
    [{ ...site, cluster: undefined }, 'leads nowhere'],
    [{ ...site, service: 'git' }, 'both cluster and service'],
    [{ ...site, port: 81 }, 'goes only with "backends"'],
    [{ ...site, plainHttp: false }, 'on neither port'],
    [{ ...site, syncDomains: 'example.org' }, 'sync does not publish'],
    [{ ...servers, port: 22624 }, 'never served'],
    [{ ...servers, backends: '192.0.2.90' }, 'is a VIP'],
    [{ ...servers, backends: Array.from({ length: 33 }, (_, n) => `192.0.2.${100 + n}`) }, 'at most 32'],
  ])('%j', (bad, why) => {
    expect(() => inventoryOf([SITES[3], bad])).toThrow(why);
  });

  test.each([
    ['192.0.2.75', 'already a VIP of cluster ocp'],
    ['198.51.100.9', 'outside the network'],
  ])('the address %s', (vip, why) => {
    expect(() => inventoryOf(SITES, { vip })).toThrow(why);
  });
});
