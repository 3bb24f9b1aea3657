// The stand-in's parser against the verdicts of OpenBSD's own.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { afterAll, expect, test } from 'vitest';
import { CHECKOUT } from '../layout.js';

const { cases } = JSON.parse(readFileSync(`${CHECKOUT}/test/fixtures/cases/dhcpd-cases.json`, 'utf8'));
const folder = mkdtempSync(`${tmpdir()}/dhcpd-`);
afterAll(() => rmSync(folder, { recursive: true }));

test.each(cases)('$name: accepted is $accepted', ({ config, accepted }) => {
  writeFileSync(`${folder}/dhcpd.conf`, config);
  const { status, stderr } = spawnSync(`${CHECKOUT}/test/lab/dhcpd/dhcpd`, [
    '-n',
    '-c',
    `${folder}/dhcpd.conf`,
  ]);
  expect(status, String(stderr)).toBe(accepted ? 0 : 1);
});
