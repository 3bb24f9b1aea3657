import { describe, expect, test } from 'vitest';
import { compact, node } from '../../inventory/topology/inventories.ts';
import { UNBOUND } from '../gateway.ts';
import { router } from './router.ts';

const LAN = '192.0.2.0/24';
const access = (block, action) => `access-control: ${block} ${action}`;
const allowing = (...allowFrom) => compact({}, { dns: { allowFrom } });

test.each([
  [[], ['127.0.0.1', '::1', '192.0.2.1']],
  [['127.0.0.1'], ['192.0.2.1']],
  [['0.0.0.0'], ['192.0.2.1']],
  [['192.0.2.1'], []],
  [['igc1'], []],
])('beside the interfaces %j it listens on %j', (interfaces, added) => {
  expect(router(interfaces.map((each) => `interface: ${each}`)).values('interface', UNBOUND)).toEqual(added);
});

test('a new node changes nothing that would restart unbound', () => {
  const hook = (inventory) =>
    router([], inventory).tasks.find(({ params }) => params.path === UNBOUND).params;
  expect(hook(compact({ nodes: [node(1), node(4)] }))).toEqual(hook(compact()));
});

// prettier-ignore
test.each([
  [[], undefined, [LAN]],
  [[access('0.0.0.0/0', 'refuse')], undefined, [LAN]],
  [[access('192.0.0.0/16', 'deny')], undefined, [LAN]],
  [[access('0.0.0.0/0', 'refuse'), access(LAN, 'allow')], undefined, []],
  [[access('192.0.0.0/16', 'allow_snoop')], undefined, []],
  [[access('192.0.2.50', 'refuse')], undefined, [LAN]],
  [[access(LAN, 'refuse_non_local')], undefined, []],
  [['access-control-tag: 192.0.0.0/16 "office"'], undefined, []],
  [['interface: igc1', 'interface-action: igc1 allow'], undefined, []],
  [[], ['198.51.100.0/24', '203.0.113.9'], [LAN, '198.51.100.0/24', '203.0.113.9']],
  [[access('198.51.100.0/24', 'refuse')], ['198.51.100.0/24'], [LAN]],
])('beside %j, with allowFrom %j, it allows %j', (lines, allowFrom, added) => {
  const { values, problems } = router(lines, allowFrom && allowing(...allowFrom));
  expect(values('access-control')).toEqual(added.map((block) => `${block} allow`));
  expect(problems).toEqual([]);
});

test.each([
  [access(LAN, 'deny'), "the cluster's own network"],
  [access('192.0.2.64/28', 'refuse'), '192.0.2.71, a host of the cluster,'],
  [access('192.0.2.1', 'refuse'), '192.0.2.1, a host of the cluster,'],
])('refuses %s', (line, who) => {
  expect(router([line]).problems).toEqual([expect.stringContaining(`conf:2: unbound turns ${who} away`)]);
});

test('an address that we add keeps the settings that 0.0.0.0 gave it', () => {
  const { values } = router([
    'interface: 0.0.0.0',
    'interface-action: 0.0.0.0 allow',
    'interface-tag: 0.0.0.0 "a b"',
  ]);
  expect([values('interface-action'), values('interface-tag'), values('access-control')]).toEqual([
    ['192.0.2.1 allow'],
    ['192.0.2.1 a b'],
    [],
  ]);
});

describe('a view', () => {
  const NAS = 'local-data: "nas.example.com A 192.0.2.9"';
  const view = (...lines) => ['view:', 'name: "v"', ...lines];
  const inView = (block) => `access-control-view: ${block} v`;
  const FILE = '/var/unbound/etc/ocpgw-view-v.conf';

  // prettier-ignore
  test.each([
    ['of the network', [inView(LAN), ...view(NAS)], true],
    ['of a wider one', [inView('192.0.0.0/16'), ...view(NAS)], true],
    ['of one node', [inView('192.0.2.72'), ...view(NAS)], true],
    ['of the interface', ['interface: igc1', 'interface-action: igc1 allow', 'interface-view: igc1 v', ...view(NAS)], true],
    ['that comes first and hides the domain', [inView(LAN), ...view('view-first: yes', 'local-zone: example.com static')], true],
    ['that comes first and hides nothing', [inView(LAN), ...view('view-first: yes', NAS)], false],
    ['without names', [inView(LAN), ...view()], false],
    ['of another network', [inView('198.51.100.0/24'), ...view(NAS)], false],
    ['of another host', [inView('192.0.2.50'), ...view(NAS)], false],
    ['that a narrower netblock outranks', [inView('0.0.0.0/0'), access(LAN, 'allow'), ...view(NAS)], false],
    ['of an interface that a netblock outranks', ['interface: igc1', 'interface-action: igc1 allow', 'interface-view: igc1 v', access(LAN, 'allow'), ...view(NAS)], false],
  ])('%s', (_, lines, served) => {
    const { values, problems } = router(lines);
    expect(values('local-data', FILE)).toEqual(served ? values('local-data') : []);
    expect(problems).toEqual([]);
  });

  test.each([
    [view(NAS), 'name: "v"'],
    [['forward-zone:', 'name: "v"', ...view(NAS)], NAS],
  ])('gets our include inside its own clause', (lines, before) => {
    const { tasks } = router([inView(LAN), ...lines]);
    expect(tasks.find(({ params }) => params.marker === 'view-v').params).toMatchObject({
      path: UNBOUND,
      before,
    });
  });

  test('keeps its own names and PTR records', () => {
    const own = [
      'local-data: "files.apps.ocp.example.com A 192.0.2.22"',
      'local-data-ptr: "192.0.2.71 one.example.com"',
    ];
    const { values } = router([inView(LAN), ...view(...own)]);
    expect(values('local-zone', FILE)).toContain('files.apps.ocp.example.com. transparent');
    expect(values('local-data-ptr', FILE).join()).not.toContain('192.0.2.71');
    expect(values('local-data-ptr').join()).toContain('192.0.2.71');
  });

  test.each([
    [[`view: name: "v" ${NAS}`], /conf:3: the cluster's clients are in your view "v".*line of its own/s],
    [view('local-data: "api.ocp.example.com A 192.0.2.9"'), /conf:5: api.ocp.example.com is 192.0.2.9 here/],
  ])('is refused if it is %j', (lines, message) => {
    const { problems } = router([inView(LAN), ...lines]);
    expect(problems).toEqual([expect.stringMatching(message)]);
  });
});
