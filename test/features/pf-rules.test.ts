// What is said about the owner's pf rules. The expansions come from OpenBSD's pfctl.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { API, API6, APPS, judge, pool, POOLS } from './pf-router.ts';

const CLEAN = { problems: [], warnings: [] };
const NODES = '{ 192.0.2.71 192.0.2.72 }';
const router = (name) =>
  readFileSync(new URL(`../fixtures/routers/${name}.pf.conf`, import.meta.url), 'utf8');

const applied = { interfaces: 'applied' };
const pair = { pair: true };
const dualStack = { interfaces: 'dualStack', pools: [...POOLS, pool('api6', API6, 6443)] };
const withPool = (more) => ({ pools: [pool('db', APPS, 5432, more)] });
const published = { pools: [pool('ingress', APPS, 443, { publish: true })] };

/** The one refusal names the line that starts with `> `, and its fix has the expected lines. Returns the parts around it. */
function expectRefusal(marked, options, cause, fix) {
  const [, above, line, below] = /^(.*?)> (?<=^> |\n> )((?:\\\n|[^\n])*)(.*)$/s.exec(marked);
  const { problems } = judge(above + line + below, options);
  expect(problems).toEqual([expect.stringMatching(cause)]);
  expect(problems[0]).toContain(`gw1:/etc/pf.conf:${above.split('\n').length}: `);
  expect(problems[0].replace(/^ +/gm, '') + '\n').toContain(`"\n${fix}\n`);
  return { above, line, below };
}

describe('a name that comes to stand for the VIPs is refused, and its corrected line is not', () => {
  // prettier-ignore
  test.each([
    ['> block return in on igc1 inet proto { tcp udp } to ! igc1 port 53', 'block return in on igc1 inet proto { tcp udp } to ! igc1:0 port 53'],
    ['> block in proto udp to ! igc1 port 53', 'block in proto udp to ! igc1:0 port 53', applied],
    ['if = igc1\n> block in proto { tcp, udp } \\\n\tto !$if port domain # DNS', 'block in proto { tcp, udp } to !$if:0 port domain'],
    ['> block in proto udp from ! lan to port 67', 'block in proto udp from ! lan:0 to port 67'],
    ['if = igc1\n> pass in on igc3 to ! $if:network', 'pass in on igc3 to ! $if:network:0'],
    ['if = igc1\nnet = $if:network\n> pass in on igc3 to ! $net', 'pass in on igc3 to ! $net:0', applied],
    ['> pass in on igc1 proto udp to ! igc1 port 53 rdr-to igc1', 'pass in on igc1 proto udp to ! igc1:0 port 53 rdr-to igc1:0'],
    ['> pass in inet proto udp to port 123 rdr-to igc1', 'pass in inet proto udp to port 123 rdr-to igc1:0', applied],
    ['if = igc1\n> match out on egress nat-to ($if)', 'match out on egress nat-to ($if:0)'],
    ['> match out on egress nat-to igc1:network', 'match out on egress nat-to igc1:network:0'],
    ['ifs = "{ igc0 lan }"\n> match out on egress nat-to $ifs', 'match out on egress nat-to { igc0 lan:0 }'],
    ['> match on egress from 10.0.0.1 binat-to igc1', 'match on egress from 10.0.0.1 binat-to igc1:0'],
    ['> pass in inet proto tcp to port 21 divert-to igc1 port 8021', 'pass in inet proto tcp to port 21 divert-to igc1:0 port 8021'],
    ['> pass in inet6 to 64:ff9b::/96 af-to inet from (igc1)', 'pass in inet6 to 64:ff9b::/96 af-to inet from (igc1:0)'],
    ['> table <ntp> { igc1 }\npass in inet proto udp to port 123 rdr-to <ntp>', 'table <ntp> { igc1:0 }'],
    ['> block out quick proto tcp from (igc1) to port 443 probability 5%', 'block out quick proto tcp from (igc1:0) to port 443 probability 5%'],
    ['pass\n> block in quick on igc3 to (self)', 'block in quick on igc3 to (self:0)'],
    ['pass\n> block in on igc3 to self', 'block in on igc3 to self:0', applied],
    ['if = igc1\npass\n> block in log (to pflog1) proto tcp to $if port https', 'block in log (to pflog1) proto tcp to $if:0 port https'],
    ['> table <me> const { self }\npass\nblock in on igc3 to <me>', 'table <me> const { self:0 }'],
    ['block\n> pass in on igc3 to (self)', 'pass in on igc3 to (self:0)', withPool({ tls: {} })],
    // `:0` would drop the owner's alias, pick the link-local address, or keep the first address of each carp interface.
    ['> match out on egress nat-to (igc1)', 'match out on egress nat-to { 192.0.2.1 192.0.2.9 }', { interfaces: 'ownAlias' }],
    ['> match out on egress inet6 nat-to (igc1)', 'match out on egress inet6 nat-to 2001:db8::1', dualStack],
    ['> match out on egress inet nat-to (igc1)', 'match out on egress inet nat-to (igc1:0)', dualStack],
    ['> pass in on igc3 inet6 to ! igc1:network', 'pass in on igc3 inet6 to ! igc1:network:0', dualStack],
    ['pass\n> block in on igc3 to (self:0)', 'block in on igc3 to { (lo0:0) (igc0:0) (igc1:0) (igc3:0) }', pair],
    ['pass\n> block in on igc3 to (self)', 'block in on igc3 to { (lo0) (igc0) (igc1) (igc3) 192.0.2.254 }', { ...pair, routerVip: '192.0.2.254' }],
    ['pass\n> block in on igc3 to (self)', 'block in on igc3 to { (lo0) (igc0) (igc1:0) 2001:db8::1 (igc3) }', dualStack],
    ['> block in proto udp to ! igc1 port 53', 'block in proto udp to { ! igc1:0 ! 2001:db8::1 } port 53', dualStack],
    ['> match out on egress nat-to (igc1)', 'match out on egress inet nat-to (igc1:0)\nmatch out on egress inet6 nat-to 2001:db8::1', dualStack],
    ['pass\n> block in on igc3 to igc1', 'block in on igc3 to { igc1:0 192.0.2.9 }', { interfaces: 'ownAlias' }],
  ])('%s', (marked, corrected, options = {}) => {
    const { above, below } = expectRefusal(marked, options, /comes to stand for/, corrected);
    expect(judge(above + corrected + below, options).problems).toEqual([]);
  });

  test('a block on a name may be widened to the nodes instead', () => {
    const conf = 'pass\nblock in quick on igc3 to (self)';
    const line = `block in quick on igc3 proto tcp to ${NODES} port { 6443 443 }`;
    expect(judge(conf).problems).toEqual([expect.stringContaining(line)]);
    expect(judge(`${conf}\n${line}`)).toEqual(CLEAN);
  });
});

describe('a block that names a VIP is refused, until the line that would hold is added', () => {
  // prettier-ignore
  test.each([
    [`> block in quick from 203.0.113.0/24 to ${API}`, `block in quick proto tcp from 203.0.113.0/24 to ${NODES} port 6443`],
    [`g = igc3\nv = "{ ${API} ${APPS} }"\n> block return in on $g to $v label "no"`, `block return in on $g proto tcp to ${NODES} port { 6443 443 } label "no"`],
    [`> block in on igc3 proto { tcp icmp } to { 10.0.0.1, ${APPS}/32 }`, `block in on igc3 proto tcp to ${NODES} port 443`],
    [`table <v> { ${APPS} }\n> block quick proto tcp from <bad> to <v> port { ssh, > 400 } probability 50%`, `block quick proto tcp from <bad> to ${NODES} port 443 probability 50%`],
    ['table <v> { 192.0.2.0/24 !192.0.2.72 }\n> block in on igc3 proto tcp to <v> port 442 >< 444', `block in on igc3 proto tcp to ${NODES} port 443`],
    ['> block in on igc3 to 192.0.2.74 - 192.0.2.76', `block in on igc3 proto tcp to ${NODES} port 443`],
    ['> block in on igc3 to 192.0.2.64/29', `block in on igc3 proto tcp to ${NODES} port 6443`],
    [`> block in from 192.0.2.50 to ${API}`, `block in quick proto tcp from 192.0.2.50 to ${NODES} port 6443`],
    [`block\npass\n> block in on igc3 to ${API}`, `block in on igc3 proto tcp to ${NODES} port 6443`, applied],
    [`> block in quick on igc3 to ${API}\npass in quick\nblock quick on igc3`, `block in quick on igc3 proto tcp to ${NODES} port 6443`],
    [`anchor "guests" on igc3 {\n> block to ${API}\n}`, `block proto tcp to ${NODES} port 6443`],
    [`> block in on egress to ${APPS}`, `block in on egress proto tcp to ${NODES} port 443`, published],
    [`> block in on igc3 proto tcp to ${APPS} port 5432`, `block in on igc3 proto tcp to ${NODES} port 30007`, withPool({ targetPort: 30007 })],
    ['> block in on igc3 to 2001:DB8:0::70', 'block in on igc3 proto tcp to 2001:db8::71 port 6443', dualStack],
    [`> block in on igc3 to ${API}`, `block in on igc3 proto tcp to ${NODES} port 6443`, { ...pair, interfaces: 'appliedPair' }],
  ])('%s', (marked, added, options = {}) => {
    const { above, line, below } = expectRefusal(marked, options, /cannot close/, added);
    expect(judge(`${above}${line}\n${added}${below}`, options)).toEqual(CLEAN);
  });

  // prettier-ignore
  test.each([
    ['an include', 'pass\ninclude "/etc/pf.more"'],
    ['an include that a macro names', `more = '"/etc/pf.more"'\ninclude $more`],
    ['a loaded anchor', 'anchor "more"\nload anchor "more" from "/etc/pf.more"'],
  ])('in %s', (_, conf) => {
    const files = { '/etc/pf.more': `# Guests \\\nblock\ntable <t> {\n\t${API}\n}\nblock in on igc3 to <t>` };
    expect(judge(conf, { files }).problems).toEqual([expect.stringMatching(/^gw1:\/etc\/pf.more:6: this block cannot/)]);
  });
});

describe('set skip', () => {
  // prettier-ignore
  test.each([
    ['> set skip on igc1', 'pass quick on igc1'],
    ['> set skip on { lo, lan }', 'set skip on lo\npass quick on igc1'],
    ['t = "{ lo igc1 enc0 }"\n> set skip on $t', 'set skip on { lo enc0 }\npass quick on igc1'],
    ['> set skip on egress', 'pass quick on igc0', published],
    ['> set skip on igc3', 'pass quick on igc3', withPool({ allowFrom: ['203.0.113.50'] })],
    ['> set skip on igc3', 'pass quick on igc3', withPool({ members: [{ address: '203.0.113.9' }] })],
  ])('%s', (marked, corrected, options = {}) => {
    const { above } = expectRefusal(marked, { ...options, skipped: 'igc1 (skip)'.repeat(Number(!options.pools)) }, /pf skips/, corrected);
    expect(judge(above + corrected, options)).toEqual(CLEAN);
  });

  test('in the running pf alone', () => {
    expect(judge('pass', { skipped: 'igc1 (skip)\n' }).problems).toEqual([
      expect.stringMatching(/^gw1: the running pf has "set skip on igc1".*pfctl -f/s),
    ]);
  });
});

describe('a quick block that would cut the cluster off is refused, until a pass stands above it', () => {
  // prettier-ignore
  test.each([
    ['pass quick proto tcp to port ssh\n> block quick', /the health checks and the nodes' connections/, '{ 6443 443 }'],
    ['> block in quick on igc1 proto tcp to port > 1023', /stop the nodes' connections to the API/, '6443'],
    ['> block out quick proto tcp to port https', /stop the health checks/, '443'],
  ])('%s', (marked, cause, ports) => {
    const added = `pass quick on igc1 proto tcp from 192.0.2.0/24 to ${NODES} port ${ports}`;
    const { above, line } = expectRefusal(marked, {}, cause, added);
    expect(judge(`${above}${added}\n${line}`)).toEqual(CLEAN);
  });
});

test.each(['pass', 'match'])('%s with rdr-to a VIP is refused', (action) => {
  expect(judge(`${action} in on egress proto tcp to port 443 rdr-to ${APPS}`).problems).toEqual([
    expect.stringMatching(/pf.conf:1: pf redirects a packet only once.*publish/s),
  ]);
});

describe('says nothing of', () => {
  const harmless = [
    ...['antispoof', 'guest-block', 'macro-modifier', 'no-plain-dns'].map(router),
    'antispoof quick for { lo igc1 (egress) }\npass',
    'set skip on { lo carp pfsync0 enc0 }\nblock all\npass in on igc1\npass out',
    'set skip on igc1\nset skip on none',
    'pass\nblock in quick from <bad>\nblock out quick to <bad>\nblock in quick from urpf-failed',
    'pass\nblock in quick on egress to (self)\nblock in on egress from self',
    'pass\nblock in proto tcp to self port { ssh 6000:6010 }\nblock in proto udp to igc1',
    'pass\nblock in quick on igc3 to self\nblock in quick on igc3 to igc1:network',
    'block all\nblock in quick on igc3 to (self)\npass in on igc1\npass in on igc3 to ! (igc1:network)',
    'block in to (self)\npass in',
    'pass\nblock in on igc1 proto udp to ! (igc1) port 53\nblock in proto udp to ! self port 123',
    'table <me> { self }\npass\nblock in proto udp to ! <me> port 53\npass in to <me>',
    'match out on egress inet from ! (egress:network) nat-to (egress:0)\nmatch out on egress from igc1:network nat-to (egress)',
    'match out on igc1 from igc1:network to 192.0.2.0/24 nat-to (igc1:0)\npass out from (self)',
    `pass\nblock in proto tcp to ${API} port ssh\nblock in proto icmp to ${API}\nblock out to ${API}\nblock in on egress to ${API}`,
    `pass\nblock in on igc3 to { 192.0.2.71 192.0.2.72 ${API} }\npass in on igc3 to ${APPS}`,
    'pass in on egress proto tcp to port https rdr-to 192.0.2.9\nanchor "relayd/*" on egress',
    'pass quick on igc1\nblock quick all',
  ];
  describe.each([
    ['before the first apply', {}],
    ['after it', applied],
    ['on a pair', { ...pair, interfaces: 'appliedPair' }],
  ])('%s', (_, options) => {
    test.each(harmless)('%s', (conf) => expect(judge(conf, options)).toEqual(CLEAN));
  });

  test("the name of a carp interface's parent", () => {
    expect(judge(router('name-as-address'), pair)).toEqual(CLEAN);
  });

  test('a name in a rule for another family than the VIPs', () => {
    expect(judge('match out on egress inet6 nat-to (igc1)', { interfaces: 'dualStack' })).toEqual(CLEAN);
  });
});

describe('warns of', () => {
  // prettier-ignore
  test.each([
    ['set skip on igc3', /clients on igc3 will not reach/],
    ['match out on igc1 nat-to (igc1:0)', /the nodes will see the gateway's address/],
    ['pass in on egress proto tcp to port https rdr-to 192.0.2.9', /ingress is published on the port/, published],
    ['pass in quick on igc1 inet proto tcp to port 443 divert-to 127.0.0.1 port 3129', /takes connections to 192.0.2.75 port 443 away/],
    ['pass in quick on igc1 no state', /only with a state/],
    [`block\npass in on igc3 proto tcp to ${APPS} port 443`, /cannot open .* add "pass in on igc3 proto tcp to \{ 192.0.2.71 192.0.2.72 \} port 443"/],
    [`pass\nblock in on igc3 to ! ${APPS}`, /blocks 192.0.2.75 port 443 too/],
    ['pass\nblock in on igc3 proto tcp to port 5432', /cannot close 192.0.2.75 port 5432.* 30007/, withPool({ targetPort: 30007 })],
  ])('%s', (conf, message, options = {}) => {
    expect(judge(conf, options)).toEqual({ problems: [], warnings: [expect.stringMatching(message)] });
  });
});
