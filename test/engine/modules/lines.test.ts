import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { modules } from '../../../src/engine/modules/index.ts';
import { accounts } from '../../../src/openbsd/accounts.ts';
import { scheduleFault } from '../../../src/openbsd/crontab.ts';
import { directoryState } from '../../../src/openbsd/files.ts';
import { exits, holds, hostWith, summaries, use } from './host.ts';

const PATH = '/etc/x.conf';
const line = use('line');
const host = (text, more?) => hostWith(text === undefined ? [] : [holds(PATH, text)], more);
const textAfter = (changes, text) =>
  changes.length > 0 ? changes.at(-1).file.after?.content.toString() : text;

describe('line', () => {
  test.each([
    [undefined, { line: 'b' }, 'b\n'],
    ['a\n', { line: 'b' }, 'a\nb\n'],
    ['a', { line: 'b' }, 'a\nb\n'],
    ['a\r\nb \r\n', { line: 'b' }, 'a\r\nb \r\n'],
    ['a\nc\n', { line: 'b', before: 'c' }, 'a\nb\nc\n'],
    ['a\n#port 1\nc\n', { line: 'port $1 é', match: '^#?port' }, 'a\nport $1 é\nc\n'],
    ['a\nport 1', { line: 'port 2', match: '^port' }, 'a\nport 2\n'],
    ['x1\na\nx2\nx3\nb\n', { match: '^x', state: 'absent' }, 'a\nb\n'],
    ['# BEGIN ocpgw\nb\n# END ocpgw\n', { line: 'b', state: 'absent' }, '# BEGIN ocpgw\nb\n# END ocpgw\n'],
  ])('%j with %j converges, and comes back', (before, given, after) => {
    const params = { path: PATH, ...given };
    expect(textAfter(line.apply(params, host(before)), before)).toBe(after);
    expect(line.apply(params, host(after))).toEqual([]);
    expect(textAfter(line.remove(params, host(after), line.origin(params, host(before)), false), after)).toBe(
      before,
    );
  });

  test('lines that were taken out return to their places in any file', () => {
    fc.assert(
      fc.property(fc.array(fc.constantFrom('a\n', 'b\n', 'x\n', 'xx\n', '\n')), (lines) => {
        const [params, before] = [{ path: PATH, match: '^x', state: 'absent' }, lines.join('')];
        const after = textAfter(line.apply(params, host(before)), before);
        expect(
          textAfter(line.remove(params, host(after), line.origin(params, host(before)), false), after),
        ).toBe(before);
      }),
    );
  });

  test('removal leaves a line that the owner has set since', () => {
    const params = { path: PATH, line: 'port 2', match: '^port' };
    expect(line.remove(params, host('port 3\n'), line.origin(params, host('port 1\n')), false)).toEqual([]);
  });

  test('a changed secret replaces the line with the old one', () => {
    const params = { path: PATH, line: 'key <secret:k>', state: 'present' };
    const context = host('key old\n', {
      secrets: { k: 'new' },
      storedSecrets: { k: 'old' },
      recorded: { params },
    });
    const changes = line.apply(params, context);
    expect([textAfter(changes, ''), changes[0].file.secret]).toEqual(['key new\n', true]);
  });

  test('it refuses a match that finds several lines, and a line that another task sets', () => {
    const params = { path: PATH, line: 'port 9', match: '^port' };
    expect(() => line.apply(params, host('port 1\na\nport 2\n'))).toThrow('lines 1, 3 all match');
    const earlier = line.apply({ path: PATH, line: 'port 8' }, host(''));
    expect(() => line.apply(params, host('', { earlier }))).toThrow('two tasks set the same line');
  });
});

const ACCOUNTS = [
  accounts,
  exits(
    0,
    'wheel:0:root\nann:1000:\n==\nroot:0:0::0:0::/root:/bin/ksh\nann:1000:1000::0:0::/home/ann:/bin/ksh\n',
  ),
];
const KEY = 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB';

describe('authorized_key', () => {
  const FILE = '/home/ann/.ssh/authorized_keys';
  const params = { user: 'ann', key: `${KEY} ann@laptop\r\n`, options: 'restrict' };
  function home({ mode = '755 ann ann', keys = '', linked = false, config = '' } = {}) {
    const further = modules.authorized_key.furtherFacts(params, {
      facts: hostWith([ACCOUNTS]).facts,
      tasks: [],
    });
    return hostWith([
      ACCOUNTS,
      [further.at(-1), exits(linked ? 0 : 1)],
      [directoryState('/home/ann'), exits(0, mode)],
      holds(FILE, keys, '600 ann ann'),
      holds('/etc/ssh/sshd_config', config),
    ]);
  }

  test('it replaces the line that holds the key, so that the options count', () => {
    const changes = use('authorized_key').apply(params, home({ keys: `# ${KEY}\n${KEY} old\nother\n` }));
    expect(textAfter(changes, '')).toBe(`# ${KEY}\nrestrict ${KEY} ann@laptop\nother\n`);
    expect(summaries(changes)).toEqual([
      'make directory /home/ann/.ssh 0700 ann:ann',
      expect.stringMatching(/^authorize key SHA256:\S{43} ann@laptop for ann with restrict$/),
    ]);
  });

  test.each([
    [{ mode: '775 ann ann' }, 'StrictModes'],
    [{ mode: '755 bob ann' }, 'StrictModes'],
    [{ linked: true }, 'symbolic link'],
    [{ config: 'AuthorizedKeysFile /etc/ssh/keys/%u\n' }, 'would not see the key'],
  ])('it refuses %j', (state, cause) => {
    expect(() => use('authorized_key').apply(params, home(state))).toThrow(cause);
  });
});

describe('cron', () => {
  const TAB = '/var/cron/tabs/ann';
  const params = { name: 'job', user: 'ann', schedule: '0 4 * * *', flags: 'ns', command: 'date +%F \\%T' };
  const tab = (text, attributes = '600 ann crontab') =>
    hostWith(text === undefined ? [ACCOUNTS] : [ACCOUNTS, holds(TAB, text, attributes)]);

  test.each([undefined, '', '# one\n', 'MAILTO=ann\n', '@daily unterminated'])(
    'a job in %j survives crontab -e, and goes again',
    (before) => {
      const cron = use('cron');
      const after = textAfter(cron.apply(params, tab(before)), before);
      expect(after.replace(/^(#.*\n){0,3}/, '')).toContain(
        '# BEGIN ocpgw job\n0 4 * * * -ns date +\\%F \\%T\n# END ocpgw job\n',
      );
      expect(cron.apply(params, tab(after))).toEqual([]);
      expect(cron.apply(params, tab(after, '644 ann wheel'))[0].file.after).toMatchObject({
        mode: '0600',
        group: 'crontab',
      });
      expect(textAfter(cron.remove(params, tab(after), cron.origin(params, tab(before)), false), after)).toBe(
        before,
      );
    },
  );

  test("the owner's own copy of the job is not doubled", () => {
    expect(use('cron').apply(params, tab('0\t4\t*\t*\t*\t-ns date +\\%F \\%T\n'))).toEqual([]);
  });

  test.each(['@reboot', '~ 0~5 1,15 jan SUN', '*/15 1-23/2 * * 7', '~/30 * * * mon-fri'])(
    '%s is a schedule',
    (schedule) => {
      expect(scheduleFault(schedule)).toBeUndefined();
    },
  );

  test.each([
    '* * * *',
    '60 * * * *',
    '* * 0 * *',
    '5/2 * * * *',
    '*/0 * * * *',
    '9-1 * * * *',
    '* * * * sunday',
    '@often',
    '* * * *\n*',
  ])('%j is none', (schedule) => expect(scheduleFault(schedule)).toBeDefined());
});

test.each([
  ['line', { path: PATH, line: 'a\nb' }],
  ['line', { path: PATH, line: 'a', match: '(' }],
  ['line', { path: PATH, line: 'a', match: '^a[[:space:]]' }],
  ['line', { path: PATH, match: 'a' }],
  ['authorized_key', { user: 'ann', key: KEY.slice(0, -4) }],
  ['authorized_key', { user: 'ann', key: `${KEY}\n${KEY}` }],
  ['authorized_key', { user: 'ann', key: '' }],
  ['authorized_key', { user: 'ann', key: KEY, options: 'restirct' }],
  ['authorized_key', { user: 'ann', key: KEY, options: 'from=192.0.2.1' }],
  ['cron', { name: 'a', schedule: '@daily', command: 'a\nb' }],
  ['cron', { name: 'a', schedule: '@daily', command: 'x'.repeat(1000) }],
  ['cron', { name: 'a', schedule: '@daily', command: 'a', user: '../x' }],
  ['user', { name: '-r' }],
  ['user', { name: 'ann', comment: 'a:b' }],
  ['user', { name: 'ann', password: 'sesame' }],
  ['package', { name: 'rsync-3.4.1' }],
  ['package', { name: 'https://example.com/x.tgz' }],
])('%s refuses %j', (name, params) => {
  expect(modules[name].params.safeParse(params).success).toBe(false);
});
