import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { featureFiles } from '../../src/features/index.ts';
import { readUnboundConf } from '../../src/features/unbound/conf.ts';
import { joinSources, systemFiles } from '../../src/openbsd/config/sources.ts';
import { quote } from '../../src/openbsd/shell.ts';
import { printed } from '../openbsd/capture.ts';

const PF = '/etc/pf.conf';
const UNBOUND = '/var/unbound/etc/unbound.conf';

/** Runs the real script below a temporary root, which `@` stands for. A function makes its file itself. */
function gather(files) {
  const root = mkdtempSync(join(tmpdir(), 'sources-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(`${root}/etc`);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(root + path), { recursive: true });
    if (typeof text === 'function') text(root + path);
    else writeFileSync(root + path, text.replaceAll('@', root), 'latin1');
  }
  return joinSources(
    [...featureFiles, systemFiles].map(({ reader, command, parse }) => {
      const input = `${reader} '' ${quote(command)}`.replace(/(?<=[ "])\/(?=etc|var)/g, `${root}/`);
      const { status, stdout, stderr } = spawnSync('sh', { input, cwd: root, maxBuffer: Infinity });
      // An empty mark leaves a blank line.
      const records = stdout.toString('latin1').slice(0, -1).replaceAll(root, '');
      return parse(printed(records, status, stderr.toString()));
    }),
  );
}

test('follows includes, also nested, continued, circular and through a macro, but not ours', () => {
  const { files, readers } = gather({
    [PF]: `include "@/a b"\ninclude "@/missing"\nfile = '"@/c"'\ninclude $file\n# include "@/d"\n`,
    '/a b': 'include \\\n "@/b"\n',
    '/b': 'include "@/a b"\n# caf\xe9',
    '/c': '',
    '/d': 'pass\n',
    '/etc/relayd.conf': 'include "@/etc/ocpgw/relayd.conf"\n',
    '/etc/ocpgw/relayd.conf': 'interval 5\n',
  });
  expect([...files.keys()]).toEqual([PF, '/a b', '/b', '/c', '/etc/relayd.conf']);
  expect([...readers.values()]).toEqual(['pf', 'pf', 'pf', 'pf', 'relayd']);
  expect(files.get('/b')).toBe('include "/a b"\n# caf\xe9');
});

test.each([
  [PF, `include "@/ann's"\n`, 'pf'],
  [PF, `load anchor "guests" from "@/ann's"\n`, 'pf'],
  [PF, `load anchor guests from @/ann's # no quotes\n`, 'pf'],
  ['/etc/bgpd.conf', `include "@/ann's"\n`, 'bgpd'],
  ['/etc/rc.conf.local', `dhcpd_flags=-c @/annex igc1\n`, 'dhcpd'],
  [UNBOUND, `server: verbosity: 1 include:\n\t"@/ann's"\n`, 'unbound'],
  [UNBOUND, `server:\r\ndirectory: "@"\r\ninclude: annex\r\n`, 'unbound'],
])('%s: %j', (path, text, reader) => {
  const { readers } = gather({ [path]: text, "/ann's": '', '/annex': '' });
  expect([...readers].filter(([name]) => name.startsWith('/ann')).map(([, each]) => each)).toEqual([reader]);
});

test("expands unbound's patterns without running them", () => {
  const found = gather({
    [UNBOUND]: 'server:\ninclude: "@/my zones/*.conf"\ninclude: "@/$(echo x)*"\n# include: "@/x"\n',
    '/my zones/a.conf': 'local-zone: a. static\ninclude-toplevel: b.conf\n',
    '/my zones/folder.conf/file': '',
    '/var/unbound/etc/b.conf': 'server: local-zone: b. static\n',
    '/x': 'local-zone: x. static\n',
  });
  expect(readUnboundConf(found).zones.map(({ name }) => name)).toEqual(['a', 'b']);
});

test('passwords and keys stay on the gateway', () => {
  const { files } = gather({
    '/etc/bgpd.conf': 'neighbor 192.0.2.9 {\n\ttcp md5sig password "hunter2"\n}\n',
    '/etc/hostname.carp1': 'vhid 1 pass hunter2 192.0.2.9/24\n',
    '/etc/hostname.00:00:5e:00:53:af': 'join home wpakey "hunter2 too"\n',
  });
  expect([...files.values()]).toEqual([
    'neighbor 192.0.2.9 {\n\ttcp md5sig (secret)\n}\n',
    'join home wpa(secret)\n',
    'vhid 1 (secret) 192.0.2.9/24\n',
  ]);
});

test('large files come whole, and so do the files that they include', () => {
  const list = 'local-zone: "ads.example" refuse\n'.repeat(60_000);
  const pf = `${'# a long history\n'.repeat(100_000)}include "/late"\n`;
  const { files } = gather({
    [PF]: pf.replace('/late', '@/late'),
    '/late': 'pass in quick\n',
    [UNBOUND]: `server:\n${list}include: ads\n`,
    '/var/unbound/etc/ads': list,
  });
  expect(files.get(PF) === pf).toBe(true);
  expect(files.get('/late')).toBe('pass in quick\n');
  expect(files.get('/var/unbound/etc/ads') === list).toBe(true);
});

test.each(['\0', '\x01', '\x02A', '\x02\x01B', '\x01pf /etc/pf.conf\n', '\xff'])(
  'the bytes %j neither end a file nor start another',
  (bytes) => {
    const text = `# ${bytes}\npass in quick\n`;
    expect([...gather({ [PF]: text }).files]).toEqual([[PF, text]]);
  },
);

test.each([
  ['a directory', (path) => mkdirSync(path), 'Is a directory'],
  ['a link to nothing', (path) => symlinkSync('gone', path), 'No such file'],
  ['a link to itself', (path) => symlinkSync(path, path), 'Too many levels'],
  ['a named pipe', (path) => execFileSync('mkfifo', [path]), 'it is a named pipe'],
])('%s is refused, and not taken for an empty file', (_, make, reason) => {
  const refusal = `cannot be read on the gateway: ${reason}`;
  expect(() => gather({ [PF]: make })).toThrow(`${PF}: ${refusal}`);
  expect(() => gather({ [PF]: 'include "@/a"\n', '/a': make })).toThrow(`/a: ${refusal}`);
  expect(() => gather({ [UNBOUND]: 'include: "@/a"\n', '/a': make })).toThrow(`/a: ${refusal}`);
});

test('the file that takes them all over 64 MB is refused by name', () => {
  const sparse = (path) => (writeFileSync(path, ''), truncateSync(path, 64 << 20));
  expect(() => gather({ [UNBOUND]: 'include: "@/ads"\n', '/ads': sparse })).toThrow(/^\/ads: .* over 64 MB/);
});
