// A run's steps and its restore, as the gateway gets them, run by mksh on files that their owner edits meanwhile.
import { spawnSync } from 'node:child_process';
import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import {
  gatewayScript,
  restoreScript,
  snapshotScript,
  stageScript,
} from '../../../src/engine/run/scripts.ts';
import { fileState } from '../../../src/openbsd/files.ts';
import { holds, hostWith, use } from '../modules/host.ts';

const root = mkdtempSync(join(tmpdir(), 'ocpgw-edits-'));
afterAll(() => rmSync(root, { recursive: true }));

// OpenBSD's spellings, over GNU's tools.
const TOOLS = {
  sh: 'exec mksh "$@"',
  sync: ':',
  stat: 'exec /usr/bin/stat -L -c "%a %U %G" "$4"',
  sha256: '[ "$1" = -q ] || exec sha256sum --tag "$@"; sha256sum <"$2" | cut -c 1-64',
  b64decode: 'exec base64 -d',
  install: 'shift; exec /usr/bin/install "$@"',
};
const bin = join(root, 'bin');
mkdirSync(bin);
for (const [name, body] of Object.entries(TOOLS))
  writeFileSync(join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });

function shell(input) {
  const env = { PATH: `${bin}:/usr/bin:/bin` };
  const { status, stdout, stderr } = spawnSync('mksh', { input, env, encoding: 'utf8' });
  return { status, output: stdout + stderr };
}

const [block, comment, file] = ['block', 'comment', 'file'].map(use);
const ours = (body, marker = '') => `# BEGIN ocpgw${marker}\n${body}\n# END ocpgw${marker}\n`;

/** Stages and snapshots the changes that each of `tasks` plans for a file with this text. */
function prepare(text, ...tasks) {
  const folder = mkdtempSync(join(root, 'run-'));
  const [path, directory] = [join(folder, 'x.conf'), join(folder, 'snapshot')];
  const owners = { owner: userInfo().username, group: shell('id -gn').output.trim() };
  writeFileSync(path, text);
  chmodSync(path, 0o644);
  const host = hostWith([holds(path, text, `644 ${owners.owner} ${owners.group}`)]);
  for (const task of tasks) host.earlier.push(...task(path, host, owners));
  const work = {
    steps: host.earlier.map((change) => ({ change })),
    replays: [],
    validations: [],
    prelude: 0,
  };
  const originals = new Map([[path, host.facts.get(fileState(path))]]);
  const made = shell(
    [
      `mkdir -p ${directory}/work; : >${directory}/open; : >${directory}/work/done.0`,
      stageScript(directory, work, originals),
      snapshotScript(directory, { 'restore.sh': restoreScript(work, originals) }, originals),
    ].join('\n'),
  );
  expect(made).toEqual({ status: 0, output: '' });
  const step = (number) => shell(`sh -e ${directory}/work/steps.sh ${number}`);
  return {
    path,
    step,
    sent: stageScript(directory, work, originals).length,
    allSteps: () => work.steps.forEach((_, index) => expect(step(index + 1).status).toBe(0)),
    restore: (mode = '-r') => shell(`sh ${directory}/restore.sh ${mode}`),
    text: () => readFileSync(path, 'utf8'),
  };
}

const put = (params) => (path, host) => block.apply({ path, content: 'new', ...params }, host);
const remove =
  (params = {}) =>
  (path, host) =>
    block.remove({ path, content: 'old', ...params }, host, { existed: true }, 'keep' in params);
const adopt =
  (...lines) =>
  (path, host) =>
    comment.apply({ path, lines }, host);
const release = (path, host) => comment.remove({ path, lines: [] }, host);
const own = (path, host, owners) => file.apply({ path, content: 'new\n', ...owners }, host);
const append = (text) => `${text}mine\n`;
const prepend = (text) => `mine\n${text}`;

const equipped = spawnSync('mksh', ['-c', 'whence perl']).status === 0;

describe.skipIf(!equipped && !process.env.CI)('shell', () => {
  describe('a step', () => {
    test.each([
      ['an appended line', (path) => appendFileSync(path, 'mine\n'), 'a\nmine\n'],
      ['other bytes of the same length', (path) => writeFileSync(path, 'b\n'), 'b\n'],
      ['a new mode', (path) => chmodSync(path, 0o600), 'a\n'],
    ])('stops at %s, which no restore then touches', (_, edit, expected) => {
      const run = prepare('a\n', put());
      edit(run.path);
      const { mode } = statSync(run.path);
      expect(run.step(1)).toEqual({ status: 76, output: `${run.path}\n` });
      expect(run.restore()).toEqual({ status: 0, output: '' });
      expect(run.restore('-b').status).toBe(0);
      expect([run.text(), statSync(run.path).mode]).toEqual([expected, mode]);
      expect(existsSync(join(run.path, '../.ocpgw-new'))).toBe(false);
    });

    test('does not remove a file that has been written to', () => {
      const run = prepare(ours('old'), (path, host) =>
        block.remove({ path, content: 'old' }, host, { existed: false }),
      );
      appendFileSync(run.path, 'mine\n');
      expect(run.step(1).status).toBe(76);
      expect(run.text()).toBe(`${ours('old')}mine\n`);
    });

    test.each(['top', 'bottom'])(
      'writes a large file, of which only the block at its %s was sent',
      (position) => {
        const list = 'local-zone: "\u00e9.example" refuse\n'.repeat(10_000);
        const run = prepare(list, put({ position }));
        run.allSteps();
        expect(run.text()).toBe(position === 'top' ? ours('new') + list : list + ours('new'));
        expect(run.sent).toBeLessThan(10_000);
      },
    );

    test('stops at an edit between two blocks of one file', () => {
      const run = prepare('a\n', put({ position: 'top' }), put({ marker: 'last' }));
      expect(run.step(1).status).toBe(0);
      appendFileSync(run.path, 'mine\n');
      expect(run.step(2).status).toBe(76);
      expect(run.restore().status).toBe(0);
      expect(run.text()).toBe('a\nmine\n');
    });
  });

  describe('a restore', () => {
    const braces = 'x {\n}\ny {\n}\nz {\n}\n';
    const adopted = 'x {\n}\n#ocpgw-adopted# y {\n#ocpgw-adopted# }\nz {\n}\n';
    test.each([
      ['a new block, with a line below it', 'a\n', [put()], append],
      ['a new block, with a line above it', 'a\n', [put({ position: 'top' })], prepend],
      ['a new block in a file with no last newline', 'a', [put()], prepend],
      ['a changed block', `a\n${ours('old')}`, [put()], append],
      [
        'a changed block below an edited line',
        `a\n${ours('old')}b\n`,
        [put()],
        (text) => text.replace('a\n', 'A\nA\n'),
      ],
      [
        'a moved block and a new one',
        `a\n${ours('old')}b\n`,
        [put({ position: 'top', pinned: true }), put({ marker: 'last' })],
        append,
      ],
      [
        'two removed blocks',
        `a\n${ours('old')}b\n${ours('old', ' last')}`,
        [remove({ marker: 'last' }), remove()],
        append,
      ],
      ['a removed block that left a line', `a\n${ours('old')}b\n`, [remove({ keep: 'needed' })], prepend],
      ['adopted lines', braces, [adopt(3, 4), put()], (text) => `w {\n}\n${text}`],
      ['lines that were given back', adopted, [release], (text) => `w {\n}\n${text}mine\n`],
    ])('takes back %s, and leaves the edit', (_, before, tasks, edit) => {
      const run = prepare(before, ...tasks);
      run.allSteps();
      const found = edit(run.text());
      writeFileSync(run.path, found);
      const { status, output } = run.restore();
      expect([status, run.text()]).toEqual([0, edit(before)]);
      const [, kept] = /only our lines were taken back; the file as it was found is (\S+)/.exec(output);
      expect(readFileSync(kept, 'utf8')).toBe(found);
      expect([run.restore('').status, run.text()]).toEqual([0, edit(before)]);
    });

    test('has nothing to tell of a file that nobody edited', () => {
      const run = prepare('a\n', put());
      run.allSteps();
      expect(run.restore().output).not.toContain('edited');
      expect(run.text()).toBe('a\n');
    });

    test("keeps the owner's new mode", () => {
      const run = prepare('a\n', put());
      run.allSteps();
      chmodSync(run.path, 0o600);
      run.restore();
      expect([run.text(), statSync(run.path).mode & 0o777]).toEqual(['a\n', 0o600]);
    });

    test.each([
      ['a file that is all ours', own, append],
      ['a file with one marker left', put(), (text) => text.replace('# END ocpgw\n', 'mine\n')],
    ])('puts back the whole of %s, and names the copy', (_, task, edit) => {
      const run = prepare('a\n', task);
      run.allSteps();
      const found = edit(run.text());
      writeFileSync(run.path, found);
      const { status, output } = run.restore();
      expect([status, run.text()]).toEqual([0, 'a\n']);
      expect(readFileSync(/the edited file is kept as (\S+)/.exec(output)[1], 'utf8')).toBe(found);
    });
  });

  test.each([
    ['only our own change', 'z=1\na=1\n', 'a=1\nrelayd_flags=\nz=1\n', 11, 'a=1\nrelayd_flags=\nz=1\n'],
    ['a daemon that the owner enabled', '', 'dhcpd_flags=\nrelayd_flags=\n', 0, 'dhcpd_flags=\n'],
    ['flags that we dropped', 'relayd_flags=-v\n', 'dhcpd_flags=\n', 0, 'dhcpd_flags=\nrelayd_flags=-v\n'],
    ['nothing of ours', '', 'dhcpd_flags=\n', 10, 'dhcpd_flags=\n'],
    ["a package's daemon", 'pkg_scripts=a\n', 'pkg_scripts=a relayd b\n', 0, 'pkg_scripts=a b\n'],
  ])('rc.conf.local with %s', (_, before, found, status, expected) => {
    const [original, path] = ['original', 'rc.conf.local'].map((name) => join(root, name));
    writeFileSync(original, before);
    writeFileSync(path, found);
    const result = shell(`${gatewayScript('take-back.sh')}\ntake_back ${original} ${path} daemons relayd`);
    expect([result, readFileSync(path, 'utf8')]).toEqual([{ status, output: '' }, expected]);
  });
});
