import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { capturedCommands } from './captures.js';
import { fakePf } from './fake-pf.js';

const STOCK = `set skip on lo
block return	# block stateless traffic
pass		# establish keep-state
block return in on ! lo0 proto tcp to port 6000:6010
block return out log proto {tcp udp} user _pbuild
`;
const cases = JSON.parse(
  readFileSync(new URL('../../fixtures/cases/pf-cases.json', import.meta.url), 'utf8'),
);
const ANCHOR = cases
  .find(({ name }) => name === 'recommended-anchor-single')
  .config.replaceAll('igc1', 'vio1');

let pfctl;
beforeEach(() => {
  pfctl = fakePf();
  load(STOCK);
  pfctl('-e');
});

function load(stdin, anchor = '', options = {}) {
  expect(pfctl(['-a', anchor, '-f', '-'], { stdin, ...options })).toEqual({
    status: 0,
    stdout: '',
    stderr: '',
  });
}

/** Runs the capture's plain pfctl commands that `only` selects, and expects the same streams and status. */
function replay(name, only = /./) {
  const commands = capturedCommands(name).filter(
    ({ command }) => /^pfctl [^|]*$/.test(command) && only.test(command),
  );
  expect(commands).not.toEqual([]);
  for (const { command, ...result } of commands) {
    expect(pfctl(command.replaceAll("'", '').split(' ').slice(1)), command).toEqual(result);
  }
}

test('shows the stock ruleset', () => replay('pfctl-sr.stock'));

test('turns on and off', () => replay('pfctl-e-d'));

test('prints its status in the captured layout', () => {
  const layout = (text) => text.replace(/ *\d[\d.]*/g, (figure) => '#'.repeat(figure.length));
  expect(layout(pfctl('-si').stdout)).toBe(layout(capturedCommands('pfctl-si.enabled')[0].stdout));
  pfctl('-d');
  expect(layout(pfctl('-si').stdout)).toBe(layout(capturedCommands('pfctl-si.disabled')[1].stdout));
});

test('shows a hooked ruleset, though not in the order of the real optimiser', () => {
  load(`${STOCK}anchor "ocpgw"\nanchor "relayd/*"\n`);
  load(`${ANCHOR}anchor "hold"\n`, 'ocpgw');
  replay('pfctl-sr.hooked', /^pfctl -sr|-sT|-T/);
  const { stdout } = capturedCommands('pfctl-sr.hooked').find(
    ({ command }) => command === 'pfctl -a ocpgw -sr',
  );
  expect(pfctl('-a ocpgw -sr').stdout.split('\n').sort()).toEqual(stdout.split('\n').sort());
});

test('works on tables', () => {
  load(ANCHOR, 'ocpgw');
  replay('pfctl-table-verbs');
});

test('flushes a hold', () => {
  load('anchor "hold"\n', 'ocpgw');
  load('table <hold> { 192.0.2.71 }\npass in quick inet to 192.0.2.70 rdr-to <hold>\n', 'ocpgw/hold');
  replay('pfctl-hold-anchor.flush');
});

test('the longest prefix in a table decides, and an entry expires', () => {
  load('table <t> persist { 192.0.2.0/24 !192.0.2.64/26 192.0.2.71 }\n');
  const matches = (address) => pfctl(`-t t -T test ${address}`).status === 0;
  expect(['192.0.2.1', '192.0.2.70', '192.0.2.71'].map(matches)).toEqual([true, false, true]);
  expect(pfctl('-t t -T show').stdout).toBe('   192.0.2.0/24\n  !192.0.2.64/26\n   192.0.2.71\n');
  pfctl('-t u -T add 192.0.2.9');
  expect(pfctl('-t u -T expire 60').stderr).toBe('0/0 addresses expired.\n');
  expect(pfctl('-t u -T expire -- -1').stderr).toBe('1/1 addresses expired.\n');
});

test('a load that fails changes no rule', () => {
  const before = pfctl('-sr');
  const { stderr } = capturedCommands('pfctl-f.missing-anchor-file')[1];
  const stdin = 'block\nload anchor "ocpgw" from "/tmp/nosuch"\n';
  expect(pfctl('-f -', { stdin })).toEqual({ status: 1, stdout: '', stderr });
  expect(pfctl('-sr')).toEqual(before);
});

test('after a failed load, the next load of an anchor clears `set skip`', () => {
  pfctl('-f -', { stdin: 'bogus\n' });
  expect(pfctl('-vsI').stdout).toContain('lo (skip)\nlo0 (skip)\n');
  load('pass\n', 'ocpgw');
  expect(pfctl('-vsI').stdout).toContain('lo\nlo0\n');
});

test('-nvf differs from -sr in the four ways that it does on OpenBSD', () => {
  const cwd = mkdtempSync(join(tmpdir(), 'pf-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, 'loaded.conf'), 'block all\n');
  const six = '192.0.2.1 192.0.2.2 192.0.2.3 192.0.2.4 192.0.2.5 192.0.2.6';
  const stdin = `lan = "igc1"
set skip on lo
block from { ${six} }
anchor "x" on $lan {
	pass out inet nat-to (igc1:0)
}
load anchor "y" from "loaded.conf"
`;
  expect(pfctl('-nvf -', { stdin, cwd })).toEqual({
    status: 0,
    stderr: '\nLoading anchor y from loaded.conf\n',
    stdout: `lan = "igc1"
set skip on { lo }
table <__automatic_0> const { ${six} }
block drop inet from <__automatic_0> to any
anchor "x" on igc1 all {
  pass out inet all flags S/SA nat-to (igc1:0)
}
block drop all
`,
  });
  load(stdin, '', { cwd });
  expect(pfctl('-sr').stdout).toMatch(
    /^block drop inet from <__automatic_[0-9a-f]+_0> to any\nanchor "x" on igc1 all\n$/,
  );
});
