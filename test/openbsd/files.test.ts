// The reader that runs on a gateway, here under this machine's sh and perl.
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { afterAll, expect, test } from 'vitest';
import { ask } from '../../src/engine/plan/ask.ts';
import { Facts } from '../../src/openbsd/fact.ts';
import { directoryState, fileState } from '../../src/openbsd/files.ts';

const top = mkdtempSync(`${tmpdir()}/ocpgw-files-`);
afterAll(() => rmSync(top, { recursive: true }));
mkdirSync(`${top}/folder`);
chmodSync(`${top}/folder`, 0o750);
writeFileSync(`${top}/file`, 'text\n', { mode: 0o600 });
symlinkSync('folder', `${top}/link`);
symlinkSync('nowhere', `${top}/dangling`);

async function read(...wanted) {
  let calls = 0;
  async function run(script) {
    calls++;
    const { status, stdout, stderr } = spawnSync('sh', ['-c', script]);
    return { status, stdout, stderr: stderr.toString() };
  }
  const facts = await ask({ run }, wanted, new Facts());
  expect(calls).toBe(1);
  return wanted.map((fact) => facts.get(fact));
}

test('one process reads files and directories', async () => {
  const owner = execFileSync('id', ['-un']).toString().trim();
  const directories = ['folder', 'link', 'absent', 'dangling'].map((name) =>
    directoryState(`${top}/${name}`),
  );
  expect(await read(fileState(`${top}/file`), ...directories)).toMatchObject([
    { mode: '0600', owner, content: Buffer.from('text\n') },
    { mode: '0750', owner },
    { mode: '0750', owner },
    undefined,
    undefined,
  ]);
});

test.each([
  ['a file where a directory should be', directoryState(`${top}/file`), 'Not a directory'],
  ['a directory where a file should be', fileState(`${top}/folder`), 'it is not a regular file'],
  ['a link to no file', fileState(`${top}/dangling`), 'No such file or directory'],
])('%s is refused', async (_, fact, detail) => {
  await expect(read(fact)).rejects.toMatchObject({ problems: [{ detail }] });
});
