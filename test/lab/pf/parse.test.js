import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fakePf } from './fake-pf.js';

const cases = JSON.parse(
  readFileSync(new URL('../../fixtures/cases/pf-cases.json', import.meta.url), 'utf8'),
);

// The recorded message of this case stops at the first wrong line.
const CUT_SHORT = ['macro-name-keyword'];

test.each(cases)(
  'gives the verdict of the real parser: $name',
  ({ name, config, files, accepted, message }) => {
    const cwd = mkdtempSync(join(tmpdir(), 'pf-'));
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    for (const [file, text] of Object.entries({ 'pf.conf': config, ...files }))
      writeFileSync(join(cwd, file), text);
    const { status, stderr } = fakePf()('-nf pf.conf', { cwd });
    expect(CUT_SHORT.includes(name) ? stderr.split('\n')[0] : stderr.trimEnd()).toBe(message);
    expect(status).toBe(accepted ? 0 : 1);
  },
);

test.each([
  'pass in route-to 192.0.2.9',
  'pass in proto tcp to port 21 divert-to 127.0.0.1 port 8021',
  'pass out inet rdr-to 192.0.2.9',
  'pass in proto tcp user root',
  'block probability 20%',
  'queue main on igc0 bandwidth 1M',
])('rejects what it does not model: %s', (rule) => {
  const { status, stderr } = fakePf()('-nf -', { stdin: `${rule}\n` });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^stdin:1: .* is not modelled by the lab\n$/)]);
});
