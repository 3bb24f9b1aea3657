import { describe, expect, test } from 'vitest';
import { accounts, passwordHash } from '../../../src/openbsd/accounts.ts';
import { installedPackages, offeredPackages } from '../../../src/openbsd/packages.ts';
import { exits, hostWith, summaries, use } from './host.ts';

const ann = ({ shell = '/bin/ksh', groups = 'wheel' } = {}) => [
  accounts,
  exits(
    0,
    ['wheel', 'ops', 'staff']
      .map((name, gid) => `${name}:${gid}:${groups.includes(name) ? 'ann' : ''}\n`)
      .join('') + `ann:1000:\n==\nann:1000:1000::0:0:Ann:/home/ann:${shell}\n+:::::::\n`,
  ),
];

describe('user', () => {
  const user = use('user');
  const params = { name: 'ann', shell: '/bin/sh', groups: ['ops', 'wheel'] };
  const origin = user.origin(params, hostWith([ann()]));
  const applied = { shell: '/bin/sh', groups: 'wheel ops' };

  test('it sets only what it is given', () => {
    expect(summaries(user.apply(params, hostWith([ann()])))).toEqual([
      'set the shell of ann from "/bin/ksh" to "/bin/sh"',
      'add ann to group ops',
    ]);
    expect(user.apply(params, hostWith([ann(applied)], { recorded: { params, origin } }))).toEqual([]);
  });

  test("a dropped parameter goes back, and the owner's later group stays", () => {
    const context = hostWith([ann({ ...applied, groups: 'wheel ops staff' })], {
      recorded: { params, origin },
    });
    expect(summaries(user.apply({ name: 'ann' }, context))).toEqual([
      'set the shell of ann from "/bin/sh" to "/bin/ksh"',
      'take ann out of group ops',
    ]);
  });

  test('removal leaves a shell that the owner has changed since', () => {
    const context = hostWith([ann({ ...applied, shell: '/bin/csh' })]);
    expect(summaries(user.remove(params, context, origin, false))).toEqual(['take ann out of group ops']);
  });

  test('removal gives back the groups that `exclusive` took', () => {
    const exclusive = { name: 'ann', exclusive: true };
    const changes = user.remove(
      exclusive,
      hostWith([ann({ groups: '' })]),
      user.origin(exclusive, hostWith([ann()])),
      false,
    );
    expect(summaries(changes)).toEqual(['add ann to group wheel']);
  });

  test('no summary holds a hash', () => {
    const hash = `$2b$10$${'N'.repeat(53)}`;
    const context = hostWith([ann(), [passwordHash('ann'), exits(0, '$2b$old\n')]], { secrets: { hash } });
    expect(summaries(user.apply({ name: 'ann', password: '<secret:hash>' }, context))).toEqual([
      'keep the old password of ann',
      'set the password of ann',
    ]);
  });

  test.each([
    ['user', { name: 'ann', uid: 5 }, 'ann has uid 1000, not 5'],
    ['user', { name: 'bob', uid: 1000 }, 'uid 1000 belongs to ann'],
    ['user', { name: 'bob', groups: ['opps'] }, 'there is no group opps'],
    ['user', { name: 'bob', password: '<secret:plain>' }, 'is not a bcrypt hash'],
    ['group', { name: 'new', gid: 1 }, 'gid 1 belongs to group ops'],
    ['cron', { name: 'a', user: 'bob', schedule: '@daily', command: 'a' }, 'there is no user bob'],
  ])('%s refuses %j', (name, given, cause) => {
    expect(() => use(name).apply(given, hostWith([ann()], { secrets: { plain: 'sesame' } }))).toThrow(cause);
  });

  test('an account that the task made goes with its group', () => {
    const made = { ...origin, made: { home: false, group: true } };
    expect(summaries(user.remove({ name: 'ann' }, hostWith([ann()]), made, false))).toEqual([
      'remove user ann',
      'remove group ann',
    ]);
  });

  test('a group that has a member stays', () => {
    const changes = use('group').remove({ name: 'ops' }, hostWith([ann(applied)]), { existed: false }, false);
    expect(changes).toEqual([{ summary: 'leave group ops, which still has ann' }]);
  });
});

describe('package', () => {
  const pkg = use('package');
  const list = (name, path, ...more) =>
    [`@name ${name}`, `@comment pkgpath=${path} ftp=yes`, ...more, ''].join('\n');
  const MANUAL = '@option manual-installation';
  const installed = (...lists) => [installedPackages, exits(0, lists.join(''))];
  const offering = (name, ...lists) =>
    hostWith([[offeredPackages(name), exits(lists.length > 0 ? 0 : 1, lists.join(''))]]);

  test.each([
    [
      'vim',
      [list('vim-9.1-gtk3', 'editors/vim,gtk3'), list('vim-9.1-no_x11', 'editors/vim,no_x11')],
      'vim--gtk3, vim--no_x11',
    ],
    [
      'php',
      [list('php-8.2.1', 'lang/php/8.2,-main'), list('php-8.3.1', 'lang/php/8.3,-main')],
      'php--%8.2, php--%8.3',
    ],
    ['vmi', [], 'finds no package vmi'],
  ])('it refuses %s', (name, lists, message) => {
    expect(() => pkg.apply({ name }, offering(name, ...lists))).toThrow(message);
  });

  test('a later version in packages-stable is no ambiguity', () => {
    const context = offering('curl', list('curl-8.10.0', 'net/curl'), list('curl-8.9.1', 'net/curl'));
    expect(summaries(pkg.apply({ name: 'curl' }, context))).toEqual([
      'install package curl-8.10.0, with what it needs',
    ]);
  });

  test.each([
    ['php%8.3', []],
    ['php--', []],
    ['php%8.2', ['install package php%8.2, with what it needs']],
    ['libxml', ['tag package libxml-2 as installed manually']],
  ])('with php 8.3 installed, %s needs %j', (name, expected) => {
    const context = hostWith([
      installed(list('php-8.3.1', 'lang/php/8.3,-main', MANUAL), list('libxml-2', 'textproc/libxml')),
    ]);
    expect(summaries(pkg.apply({ name }, context))).toEqual(expected);
  });

  const bash = list(
    'bash-5',
    'shells/bash',
    MANUAL,
    '@cwd /usr/local',
    '@shell bin/bash',
    '@requiring a-1',
    '@requiring b-1',
  );
  const rest = [list('a-1', 'x/a'), list('b-1', 'x/b')];
  const remove = (...known) => pkg.remove({ name: 'bash' }, hostWith(known), { unused: ['b'] }, false);

  test("removal takes the dependencies, but not the owner's unused packages", () => {
    expect(remove(installed(bash, ...rest))[0].run).toBe('pkg_delete -Ix bash-5\npkg_delete -Ixa a-1');
  });

  test('a package goes when what needed it has gone earlier in the run', () => {
    const known = [installed(bash, list('a-1', 'x/a', '@requiring c-1'), list('c-1', 'x/c', MANUAL))];
    const context = hostWith(known, { earlier: remove(...known) });
    expect(summaries(pkg.remove({ name: 'c' }, context, { unused: [] }, false))).toEqual([
      'remove package c-1',
    ]);
  });

  test('a package stays while it is a shell or a dependency', () => {
    expect(summaries(remove(installed(bash), ann({ shell: '/usr/local/bin/bash' })))).toEqual([
      'leave package bash-5, which has the shell of ann',
    ]);
    expect(summaries(remove(installed(bash, list('c-1', 'x/c', MANUAL, '@requiring bash-5'))))).toEqual([
      'leave package bash-5 as a dependency of c-1',
    ]);
  });
});
