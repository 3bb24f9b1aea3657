import { describe, expect, test } from 'vitest';
import { gateway, PF, stock, surveyOf } from './gateway.ts';

const siteOf = (text, files = {}) => surveyOf(gateway({ [PF]: text, ...files })).pf;

describe('the first hook goes above', () => {
  test.each([
    ['the first rule, below the options', 'set skip on lo\nblock return\npass quick\n', 'block return'],
    ['a match rule', 'match in all scrub (no-df)\npass\n', 'match in all scrub (no-df)'],
    ['antispoof', 'antispoof for igc1\npass\n', 'antispoof for igc1'],
    ['the start of a continued rule', 'block in \\\n\tquick on egress\n', 'block in \\'],
    ['the start of a list', 'pass to {\n192.0.2.9\n}\n', 'pass to {'],
    ['the relayd anchor', 'anchor "relayd/*"\nblock quick\n', 'anchor "relayd/*"'],
    ['an anchor in braces', 'anchor "x" {\n\tblock quick\n}\n', 'anchor "x" {'],
    [
      'an include that holds a rule, however deep',
      'include "/etc/a"\ninclude "/etc/b"\n',
      'include "/etc/b"',
    ],
    ['nothing for a word in a comment', '# quick \\\nblock quick\n', undefined],
    ['nothing for a macro or a table', '# don\'t\nq = "{ a\npass }"\ntable <t> {\nmatch\n}\n', undefined],
    [
      'an earlier line, if its own text occurs before',
      'a = "b" # \\\nblock quick\nblock quick\n',
      'a = "b" # \\',
    ],
  ])('%s', (_, text, line) => {
    const includes = {
      '/etc/a': 'lan = "igc1"\n',
      '/etc/b': 'include "/etc/c"\n',
      '/etc/c': 'include "/etc/b"\npass\n',
    };
    expect(siteOf(text, includes).hookBefore).toBe(line);
  });
});

test.each([
  [stock[PF], false],
  ['block all', false],
  ['block in all\npass out keep state', false],
  ['block in on egress', true],
  ['block in\npass out on egress', true],
])('whether packets can match no rule of %j: %s', (text, lacks) => {
  expect(siteOf(text).lacksDefault).toBe(lacks);
});

test.each([
  ['block all', true],
  ['block all\npass in proto { tcp udp } to port 53\npass out proto tcp to port 443', true],
  ['block all\npass on igc1\nblock return out proto { tcp udp } user _pbuild', true],
  ['block all\npass out on egress from 192.0.2.0/24', true],
  // These need no rule of ours, and a block that is added to them must hold.
  [stock[PF], false],
  ['block all\npass out on egress', false],
  // These have a policy on DNS.
  ['block all\nblock out quick on egress proto udp to port 53', false],
  ['block all\nblock out proto udp to port domain', false],
  ['block all\nblock out to 203.0.113.53', false],
  ['block all\nblock out proto { tcp udp } user _unbound', false],
  ['block all\npass out proto tcp to port 853', false],
  ['block all\npass out proto udp to 203.0.113.53 port 53', false],
])('whether unbound needs our rule to recurse under %j: %s', (text, needs) => {
  expect(siteOf(text).shutsResolverIn).toBe(needs);
});

test.each([
  [stock[PF], [{ low: 6000, high: 6010 }]],
  ['pass\nblock in on egress\nblock out', []],
  ['block in quick from 203.0.113.9\npass', [{ low: 0, high: 65535 }]],
  ['block all\npass in on igc1', [{ low: 0, high: 65535 }]],
])('the ports that %j may refuse from inside', (text, ports) => {
  expect(siteOf(text).blockedPorts).toEqual(ports);
});

test.each([
  ['block all\npass in quick on igc1\npass out quick on egress', 'none'],
  ['block all\npass quick on igc1', 'all'],
  ['block quick from 203.0.113.9\npass out quick on lan', 'all'],
  ['pass out quick on ! igc0 proto tcp', 'some'],
  ['block out quick on igc1 from 203.0.113.0/24\npass out quick', 'none'],
])('what a "pass quick" of %j takes on the way out to the nodes: %s', (text, taken) => {
  expect(siteOf(text).quickExits.igc1).toBe(taken);
});
