import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { capture } from '../pf/wire.js';
import { checkConfig } from './config.js';

const cases = JSON.parse(
  readFileSync(new URL('../../fixtures/cases/relayd-cases.json', import.meta.url), 'utf8'),
);

// The recorded messages of these cases stop at the first wrong line.
const CUT_SHORT = ['table-name-is-keyword', 'macro-bare-number'];

function check(files) {
  const cwd = mkdtempSync(join(tmpdir(), 'relayd-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return capture((io) => checkConfig(['-nf', 'relayd.conf'], { ...io, isLocal: () => false }), { cwd });
}

test.each(cases)('gives the verdict of the real parser: $name', ({ name, config, accepted, message }) => {
  const { status, stderr } = check({ 'relayd.conf': config });
  expect(CUT_SHORT.includes(name) ? stderr.split('\n')[0] : stderr.trimEnd()).toBe(message);
  expect(status).toBe(accepted ? 0 : 1);
});

test('an include shares macros, and its errors name it', () => {
  const files = { 'relayd.conf': 'vip="192.0.2.70"\ninclude "ours.conf"\n' };
  const ours =
    'table <t> { 192.0.2.71 }\nredirect "r" {\nlisten on $vip port 80\nforward to <t> check tcp\n}\n';
  expect(check({ ...files, 'ours.conf': ours }).status).toBe(0);
  expect(check({ ...files, 'ours.conf': `${ours}bogus\n` }).stderr).toBe('ours.conf:6: syntax error\n');
  expect(check(files).stderr).toContain('relayd.conf:2: failed to include file ours.conf');
});
