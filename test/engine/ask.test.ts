// Facts that share a reader, through the real perl.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ask } from '../../src/engine/plan/ask.ts';
import { configFiles } from '../../src/openbsd/config/sources.ts';
import { Facts, succeeds } from '../../src/openbsd/fact.ts';
import { fileState } from '../../src/openbsd/files.ts';

function folder() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'ask-')));
  onTestFinished(() => rmSync(root, { recursive: true }));
  return (name) => join(root, name);
}

/** `spoil` may change what a script printed. */
async function read(wanted, spoil = (result) => result) {
  const scripts = [];
  async function run(script) {
    scripts.push(script);
    const { status, stdout, stderr } = spawnSync('sh', { input: script });
    return spoil({ status, stdout, stderr: stderr.toString() });
  }
  return { facts: await ask({ run }, wanted, new Facts()), scripts };
}

test('one process reads many files, each to the byte, in the place of the first', async () => {
  const at = folder();
  const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  writeFileSync(at("-a b'$c"), bytes, { mode: 0o600 });
  writeFileSync(at('empty'), '');
  symlinkSync("-a b'$c", at('link'));
  const [odd, empty, link, absent] = ["-a b'$c", 'empty', 'link', 'empty/absent'].map(at).map(fileState);
  const { facts, scripts } = await read([succeeds('true'), odd, succeeds('false'), empty, link, absent, odd]);

  expect(scripts.map((script) => script.split(' ')[0])).toEqual(['true', 'perl', 'false']);
  const state = { target: at("-a b'$c"), mode: '0600', owner: userInfo().username, content: bytes };
  expect([facts.get(odd), facts.get(link)]).toMatchObject([state, state]);
  expect(facts.get(empty).content).toHaveLength(0);
  expect(facts.get(absent)).toBeUndefined();
});

test.for([
  ['a folder', (path) => mkdirSync(path), 'not a regular file'],
  ['a named pipe', (path) => execFileSync('mkfifo', [path]), 'not a regular file'],
  ['a link to a device', (path) => symlinkSync('/dev/null', path), 'not a regular file'],
  ['a link to nothing', (path) => symlinkSync('nowhere', path), 'No such file'],
])('%s is refused, and the next file is still read', async ([, make, reason]) => {
  const at = folder();
  make(at('bad'));
  writeFileSync(at('good'), 'text');
  const [bad, good] = ['bad', 'good'].map(at).map(fileState);
  const { facts } = await read([bad, good]);
  expect(() => facts.get(bad)).toThrow(reason);
  expect(String(facts.get(good).content)).toBe('text');
});

test('a reader that dies does not make the files after that look absent', async () => {
  const [first, second] = ['a', 'b'].map(folder()).map(fileState);
  const { facts } = await read([first, second], ({ stdout }) => ({
    status: 1,
    stdout: stdout.subarray(0, stdout.indexOf('\n') + 1),
    stderr: 'Out of memory!',
  }));
  expect(facts.get(first)).toBeUndefined();
  expect(() => facts.get(second)).toThrow('Out of memory!');
});

test('more paths than one call takes are all read', async () => {
  const at = folder();
  const names = Array.from({ length: 450 }, (_, number) => String(number));
  for (const name of names) writeFileSync(at(name), name);
  const wanted = names.map(at).map(fileState);
  const { facts, scripts } = await read(wanted);
  expect(scripts).toHaveLength(3);
  expect(wanted.map((fact) => String(facts.get(fact).content))).toEqual(names);
});

test('two features that name one file each get it', async () => {
  const path = folder()('both');
  writeFileSync(path, 'text');
  const wanted = ['pf', 'relayd'].map((reader) => configFiles(`show("${path}", "${reader}");`));
  const { facts, scripts } = await read(wanted);
  expect(scripts).toHaveLength(1);
  expect(wanted.map((fact) => facts.get(fact).readers.get(path))).toEqual(['pf', 'relayd']);
});
