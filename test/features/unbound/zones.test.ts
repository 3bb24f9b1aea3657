import { describe, expect, test } from 'vitest';
import { compact } from '../../inventory/topology/inventories.ts';
import { router } from './router.ts';

const zone = (name, type) => `local-zone: "${name}." ${type}`;
const data = (record) => `local-data: "${record}"`;
const delegated = (clause, name) => `${clause}: name: "${name}"`;
const records = (...names) =>
  compact({}, { dns: { records: names.map((name) => ({ name, address: '192.0.2.30' })) } });

/** With the cluster's domain as @. */
const zonesOf = (...args) =>
  router(...args)
    .values('local-zone')
    .map((line) => line.replace('ocp.example.com.', '@'));

const APPS = ['apps.@ redirect', '_acme-challenge.apps.@ transparent'];
const USUAL = ['@ transparent', ...APPS];
const CLOSED = ['apps.@ redirect', '_acme-challenge.apps.@ static'];
const each = (type) => ['api', 'api-int', 'ocp1', 'ocp2', 'ocp3'].map((name) => `${name}.@ ${type}`);

// prettier-ignore
test.each([
  ['nothing', [], USUAL],
  ['a transparent zone above', [zone('example.com', 'transparent')], USUAL],
  ['a static zone above', [zone('example.com', 'static')], ['@ static', ...CLOSED]],
  ['a refused root', [zone('', 'refuse')], CLOSED],
  ['a static zone at the domain', [zone('OCP.example.com', 'static')], CLOSED],
  ['a transparent zone at the domain', [zone('ocp.example.com', 'transparent')], APPS],
  ['a zone that would let AAAA records in', [zone('example.com', 'typetransparent')], [...each('transparent'), 'apps.@ redirect', '_acme-challenge.apps.@ typetransparent']],
  ['a wildcard above', [zone('example.com', 'redirect'), data('example.com A 192.0.2.9')], [...each('static'), ...CLOSED]],
  ['a zone that ignores records', [zone('example.com', 'always_nxdomain')], [...each('static'), ...CLOSED]],
  ['a zone for some clients', [zone('example.com', 'refuse'), 'local-zone-tag: example.com. guests'], [...each('transparent'), ...APPS]],
  ['a record in the domain', [data('registry.ocp.example.com. A 192.0.2.20')], USUAL],
  ['a record below apps', [data('files.apps.ocp.example.com. A 192.0.2.22')], [...USUAL, 'files.apps.@ transparent']],
  ['a zone below apps', [zone('x.apps.ocp.example.com', 'static'), data('a.x.apps.ocp.example.com A 192.0.2.9')], USUAL],
  ['its own zone for the challenge', [zone('_acme-challenge.apps.ocp.example.com', 'static')], ['@ transparent', 'apps.@ redirect']],
  ...['forward-zone', 'stub-zone', 'auth-zone'].flatMap((clause) => [
    [`a ${clause} above`, [delegated(clause, 'example.com')], USUAL],
    [`a ${clause} at the domain`, [delegated(clause, 'ocp.example.com')], USUAL],
    [`a ${clause} below apps`, [delegated(clause, 'old.apps.ocp.example.com')], [...USUAL, 'old.apps.@ transparent']],
  ]),
])('beside %s', (_, lines, zones) => {
  expect(zonesOf(lines).sort()).toEqual(zones.toSorted());
  expect(router(lines)).toMatchObject({ problems: [], handMade: [] });
});

test('every wildcard leaves out its challenge, and the names below it that have records', () => {
  const inventory = records('*.shop.example.org', 'pay.shop.example.org');
  expect(zonesOf([data('cdn.shop.example.org CNAME cdn.example.net')], inventory)).toEqual(
    expect.arrayContaining([
      'shop.example.org. redirect',
      ...['_acme-challenge', 'pay', 'cdn'].map((name) => `${name}.shop.example.org. transparent`),
    ]),
  );
});

test("a wildcard of ours above the cluster's domain does not reach into it", () => {
  expect(zonesOf([], records('*.example.com'))).toContain('@ transparent');
});

test('a name in one of the built-in zones is not sent upstream', () => {
  const inventory = compact({ baseDomain: 'home.arpa' });
  expect(zonesOf([], inventory)).toContain('ocp.home.arpa. static');
  expect(zonesOf([zone('home.arpa', 'nodefault')], inventory)).toContain('ocp.home.arpa. transparent');
});

test.each([
  ['local-data-ptr: "192.0.2.71 60 one.example.com"'],
  [data('71.2.0.192.IN-ADDR.ARPA. 300 IN PTR one.example.com.')],
])('%s leaves a node without a second PTR record', (line) => {
  const pointed = router([line]).values('local-data-ptr').join();
  expect(pointed).toContain('192.0.2.72');
  expect(pointed).not.toContain('192.0.2.71');
});

// prettier-ignore
test.each([
  [delegated('forward-zone', 'apps.ocp.example.com'), /conf:2: your forward-zone apps.ocp.example.com claims the same names/],
  [`${zone('apps.ocp.example.com', 'static')} verbosity: 1`, /conf:2: your local-zone apps.ocp.example.com claims/],
  [zone('api.ocp.example.com', 'always_nxdomain'), /conf:2: your local-zone api.ocp.example.com would not/],
  [data('api.ocp.example.com. 60 IN A 192.0.2.9'), /192.0.2.9 here, and 192.0.2.70/],
  [data('api-int.ocp.example.com AAAA 2001:db8::9'), /2001:db8::9 here, and 192.0.2.70/],
  [data('apps.ocp.example.com CNAME example.net'), /example.net here, and 192.0.2.75/],
])('refuses %s', (line, message) => {
  expect(router([line])).toMatchObject({ problems: [expect.stringMatching(message)], handMade: [] });
});

describe('of a setup made by hand', () => {
  const byHand = [zone('ocp.example.com', 'static'), data('api.ocp.example.com A 192.0.2.70')];

  test('the zone goes with the records', () => {
    expect(router(byHand).handMade).toEqual([2, 3]);
  });

  test('a zone that has other records stays', () => {
    expect(router([...byHand, data('registry.ocp.example.com A 192.0.2.20')]).handMade).toEqual([3]);
  });
});

test('a block list of 300,000 lines is read whole', { timeout: 30_000 }, () => {
  const blocked = Array.from({ length: 150_000 }, (_, n) => [
    zone(`ad${n}.example.net`, 'redirect'),
    data(`ad${n}.example.net A 0.0.0.0`),
  ]).flat();
  const last = ['interface: 192.0.2.1', data('files.apps.ocp.example.com A 192.0.2.22')];
  const { problems, values } = router([...blocked, ...last, data('api.ocp.example.com A 192.0.2.9')]);
  expect(problems).toEqual([expect.stringContaining('unbound.conf:300004: api.ocp.example.com is')]);
  expect(values('interface', '/var/unbound/etc/unbound.conf')).toEqual([]);
  expect(values('local-zone')).toContain('files.apps.ocp.example.com. transparent');
});
