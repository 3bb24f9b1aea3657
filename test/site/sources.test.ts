import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sources } from '../../src/site/sources.ts';
import { readUnboundConf } from '../../src/site/unbound-conf.ts';

/** Runs the real script on files below a temporary root, which `@` stands for. */
function gather(files) {
  const root = mkdtempSync(join(tmpdir(), 'sources-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(root + path), { recursive: true });
    writeFileSync(root + path, text.replaceAll('@', root), 'latin1');
  }
  const script = sources.command
    .replace(/(?<=[ "])\/(?=etc|var)/g, `${root}/`)
    .replaceAll('^\\/etc', `^${root}/etc`.replaceAll('/', '\\/'));
  const { status, stdout, stderr } = spawnSync('sh', { input: script, cwd: root });
  const unrooted = Buffer.from(stdout.toString('latin1').replaceAll(root, ''), 'latin1');
  return sources.parse({ status, stdout: unrooted, stderr: stderr.toString() });
}

test('follows includes, also nested, continued, circular and through a macro, but not ours', () => {
  const { files, readers } = gather({
    '/etc/pf.conf': `include "@/a b"\ninclude "@/missing"\nfile = '"@/c"'\ninclude $file\n# include "@/d"\n`,
    '/a b': 'include \\\n "@/b"\n',
    '/b': 'include "@/a b"\n# caf\xe9',
    '/c': '',
    '/d': 'pass\n',
    '/etc/relayd.conf': 'include "@/etc/ocpgw/relayd.conf"\n',
    '/etc/ocpgw/relayd.conf': 'interval 5\n',
  });
  expect([...files.keys()]).toEqual(['/etc/pf.conf', '/a b', '/b', '/c', '/etc/relayd.conf']);
  expect([...readers.values()]).toEqual(['pf', 'pf', 'pf', 'pf', 'relayd']);
  expect(files.get('/b')).toBe('include "/a b"\n# caf\xe9');
});

test("expands unbound's patterns without running them, and skips block lists", () => {
  const found = gather({
    '/var/unbound/etc/unbound.conf':
      'server:\ninclude: "@/my zones/*.conf"\ninclude: "@/$(echo x)*"\ninclude: ads\n',
    '/my zones/a.conf': 'local-zone: a. static\ninclude-toplevel: b.conf\n',
    '/my zones/folder.conf/file': '',
    '/var/unbound/etc/b.conf': 'server: local-zone: b. static\n',
    '/var/unbound/etc/ads': 'local-zone: "ads.example" refuse\n'.repeat(40_000),
    '/x': 'local-zone: x. static\n',
  });
  expect(readUnboundConf(found).zones.map(({ name }) => name)).toEqual(['a', 'b']);
});

test('passwords and keys stay on the gateway', () => {
  const { files } = gather({
    '/etc/hostname.carp1': 'vhid 1 pass hunter2 192.0.2.9/24\n',
    '/etc/hostname.00:00:5e:00:53:af': 'join home wpakey "hunter2 too"\n',
  });
  expect([...files.values()]).toEqual(['vhid 1 (secret) 192.0.2.9/24\n', 'join home wpa(secret)\n']);
});
