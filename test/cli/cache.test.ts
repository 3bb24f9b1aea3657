import { spawnSync } from 'node:child_process';
import { chownSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { asset } from '../../src/lib/assets.ts';

function freshCache() {
  const home = mkdtempSync(join(tmpdir(), 'ocpgw-cache-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const folder = join(home, '.cache/ocpgw-provision');
  const run = (...args) =>
    spawnSync(process.execPath, [asset('bin/ocpgw-provision.js'), ...args], {
      cwd: asset('inventory'),
      env: { HOME: home },
    }).status;
  return { home, folder, file: join(folder, 'validate'), run };
}

test('a command that succeeds leaves its bytecode, and the next run uses it', () => {
  const { folder, file, run } = freshCache();
  expect([run('validate', '--help'), run('validate', 'missing.yaml')]).toEqual([0, 1]);
  expect(readdirSync(folder)).toEqual(['help']);
  expect(run('validate', 'compact.yaml')).toBe(0);
  const { ino } = statSync(file);
  expect(run('validate', 'compact.yaml')).toBe(0);
  expect(statSync(file).ino).toBe(ino);
});

test.for([
  ['cut short', (file) => writeFileSync(file, readFileSync(file).subarray(0, 100_000))],
  [
    'of another build',
    (file) => writeFileSync(file, Buffer.concat([Buffer.from('/old'), readFileSync(file)])),
  ],
  ...(process.getuid() === 0 ? [["another user's", (file) => chownSync(file, 1, 1)]] : []),
])('bytecode that is %s is replaced', ([, spoil]) => {
  const { file, run } = freshCache();
  run('validate', 'compact.yaml');
  spoil(file);
  const { ino } = statSync(file);
  expect(run('validate', 'compact.yaml')).toBe(0);
  expect(statSync(file).ino).not.toBe(ino);
});

test('a cache that cannot be written does not matter', () => {
  const { home, run } = freshCache();
  writeFileSync(join(home, '.cache'), '');
  expect(run('validate', 'compact.yaml')).toBe(0);
});
