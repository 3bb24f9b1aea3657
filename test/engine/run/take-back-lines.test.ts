// What a restore makes of a file in which a run set single lines, and which the owner has edited since.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { gatewayScript } from '../../../src/engine/run/scripts.ts';

const BLOCK = '# BEGIN ocpgw\nours\n# END ocpgw\n';
const word = (edit) =>
  edit[0] +
  createHash('sha256')
    .update(`${edit.slice(1)}\n`)
    .digest('hex');

test.each([
  ['an added line', 'a\n', ['+x'], 'a\nx\nmine\n', 'a\nmine\n'],
  ['a replaced line', 'a\nold\nb\n', ['+new', '-old'], 'mine\na\nnew\nb\n', 'mine\na\nold\nb\n'],
  ['lines taken out', 'x\na\nx\ny\nb\n', ['-x', '-x', '-y'], 'a\nb\nmine\n', 'x\na\nx\ny\nb\nmine\n'],
  ['a line below a block', `a\n${BLOCK}x\nb\n`, ['-x'], `a\n${BLOCK}b\nmine\n`, `a\n${BLOCK}x\nb\nmine\n`],
  ['a line and a new block', 'a\n', ['+x'], `a\n${BLOCK}x\nmine\n`, 'a\nmine\n'],
  ["nothing of the owner's deletion", 'a\nx\nb\n', ['-x'], 'b\n', 'x\nb\n'],
])('it takes back %s', (_, original, edits, found, expected) => {
  const cwd = mkdtempSync(`${tmpdir()}/take-back-`);
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  writeFileSync(`${cwd}/original`, original);
  writeFileSync(`${cwd}/file`, found);
  writeFileSync(`${cwd}/sync`, '#!/bin/sh\n', { mode: 0o755 });
  const script = `${gatewayScript('take-back.sh')}\nPATH=$PWD:$PATH; take_back original ./file blocks ${edits.map(word).join(' ')}`;
  expect(spawnSync('sh', ['-c', script], { cwd, encoding: 'utf8' })).toMatchObject({ status: 0, stderr: '' });
  expect(readFileSync(`${cwd}/file`, 'utf8')).toBe(expected);
});
