import { expect, test } from 'vitest';
import { fileRules, fileTables, loadedRules, loadedTables, pfEnabled } from '../../src/openbsd/pfctl.ts';
import { captured, printed } from './capture.ts';

const file = fileRules('/etc/pf.conf');

test('tells whether pf is enabled', () => {
  expect(pfEnabled.parse(captured('pfctl-si.enabled', 'pfctl -si'))).toBe(true);
  expect(pfEnabled.parse(captured('pfctl-si.disabled', 'pfctl -si'))).toBe(false);
});

test('lists loaded rules and tables, and none for a missing anchor', () => {
  const { parse } = loadedRules('ocpgw');
  const command = 'pfctl -a ocpgw -sr';
  expect(parse(captured('pfctl-sr.hooked', command))).toHaveLength(20);
  expect(parse(captured('pfctl-sr.stock', command))).toEqual([]);
  expect(loadedTables('ocpgw').parse(captured('pfctl-sr.hooked', 'pfctl -a ocpgw -sT'))).toEqual([
    'ocpgw_nodes',
  ]);
  const hold = loadedTables('ocpgw/hold');
  expect(hold.parse(captured('pfctl-hold-anchor.loaded', hold.command))).toEqual([]);
});

test('a file and the rules that it loaded compare equal', () => {
  const loaded = `block drop in from <__automatic_7ab88cca_0> to any
match out all nat-to <pool> source-hash 0x0123
anchor "x" all
anchor all {
  pass in all flags S/SA
}
table <__automatic_7ab88cca_0> { 192.0.2.2 192.0.2.1 }
`;
  const parsed = `passage = "em0"
set skip on { lo }
table <pool> { 192.0.2.1 }
table <__automatic_0> const { 192.0.2.1 192.0.2.2 }
block drop in from <__automatic_0> to any
match out all nat-to <pool> source-hash 0x4567
anchor "x" all {
  block drop all
  anchor all {
    pass out all flags S/SA
  }
}
anchor all {
  pass in all flags S/SA
}
`;
  expect(file.parse(printed(parsed))).toEqual(loadedRules().parse(printed(loaded)));
  expect(file.parse(printed(parsed))).toHaveLength(6);
  expect(fileTables('/etc/pf.conf').parse(printed(parsed))).toEqual(['pool']);
});

test("the optimiser's folding and order make no difference, and an edit does", () => {
  const rules = (...lines) => file.parse(printed(lines.join('\n')));
  const to = (host) => `pass inet from any to ${host}`;
  const folded = (addresses) => rules(`table <__automatic_0> const { ${addresses} }`, to('<__automatic_0>'));
  expect(folded('192.0.2.2 192.0.2.1')).toEqual(rules(to('192.0.2.1'), to('192.0.2.2')));
  expect(folded('192.0.2.2 192.0.2.1')).not.toEqual(folded('192.0.2.2 192.0.2.3'));
  for (const other of ['block drop all', 'pass quick all', 'pass all nat-to 192.0.2.9', 'anchor "a" all']) {
    expect(rules(other, to('192.0.2.1'))).not.toEqual(rules(to('192.0.2.1'), other));
  }
});

test('leaves out what load anchor brings in, at any depth', () => {
  const [inner, outer] = ['block drop all\n', 'table <t> { }\npass all flags S/SA\n'];
  const output = printed(
    `anchor "a" all\n${outer}${inner}@anchor a\n${outer}${inner}@anchor a/b\n${inner}`,
    0,
    '\nLoading anchor a/b from /etc/b\n',
  );
  expect(file.parse(output)).toEqual(['anchor "a" all']);
  expect(fileTables('/etc/pf.conf').parse(output)).toEqual([]);
});

test('a file that does not parse has no rules', () => {
  expect(file.parse(printed('', 1))).toBeUndefined();
});

test.each([pfEnabled, loadedRules('ocpgw'), loadedTables('ocpgw')])('a failure is no answer: %#', (fact) => {
  expect(() => fact.parse(printed('', 1, 'pfctl: /dev/pf: Device busy'))).toThrow(
    /cannot read.*Device busy/s,
  );
});

test('nor is a complaint of pfctl -sr, which then exits 0', () => {
  expect(() => loadedRules().parse(printed('', 0, 'pfctl: DIOCGETRULE: Device busy'))).toThrow(/cannot read/);
});
