import { userInfo } from 'node:os';
import { expect, test, vi } from 'vitest';
import { agentSocket, keyFiles } from '../../src/ssh/builtin/keys.ts';
import { resolveTarget } from '../../src/ssh/settings.ts';
import { sshDirectory } from './home.ts';

test.each([
  [
    'Host g?\nHostName %h.example.com # a comment\r\nUser=admin',
    { hostName: 'gw.example.com', user: 'admin' },
  ],
  ['Include $SSH/conf.d/[ab]', { port: 2022 }],
  ['Match originalhost GW exec "test %n = gw"\nPort 2200', { port: 2200 }],
  ['ConnectTimeout 1m', { connectTimeout: 60 }],
  ['RemoteCommand tmux\nRequestTTY force', { connectTimeout: 10 }],
])('reads %j as ssh does', async (config, expected) => {
  sshDirectory({ config, 'conf.d/a': 'Port 2022' });
  expect(await resolveTarget({ host: 'gw' })).toMatchObject(expected);
});

test('the inventory outranks ssh_config, and its key goes first', async () => {
  const directory = sshDirectory({ config: 'User other\nPort 2\nIdentityFile "~/my key"' });
  vi.stubEnv('HOME', '/elsewhere');
  const settings = await resolveTarget({
    host: '[2001:db8::1]',
    user: 'admin',
    port: 3,
    identityFile: '/a "b" \\#',
  });
  expect(settings).toMatchObject({ hostName: '2001:db8::1', user: 'admin', port: 3 });
  expect(keyFiles(settings).named).toEqual([
    '/a "b" \\#',
    `${userInfo().homedir}/my key`,
    `${directory}/id_ecdsa`,
  ]);
});

test('a chain of jumps is followed from its end, each with its own settings', async () => {
  sshDirectory({ config: 'Host gw\n User u\n ProxyJump a,%r@[2001:db8::2]:23\nHost a\n Port 24' });
  expect((await resolveTarget({ host: 'gw' })).jump).toMatchObject({
    hostName: '2001:db8::2',
    user: 'u',
    port: 23,
    jump: { hostName: 'a', port: 24, jump: undefined },
  });
});

test.each([
  ['', '/from/environment'],
  ['IdentityAgent none', undefined],
  ['IdentityAgent $OTHER', '/other'],
  ['IdentityAgent "${OTHER}/a %h"', '/other/a gw'],
])('the agent with %j', async (config, agent) => {
  sshDirectory({ config });
  vi.stubEnv('SSH_AUTH_SOCK', '/from/environment');
  vi.stubEnv('OTHER', '/other');
  expect(agentSocket(await resolveTarget({ host: 'gw' }))).toBe(agent);
});

test.each([
  ['Host gw\nProxyJump a\nHost a\nProxyJump gw', 'gw', 'ProxyJump goes round in a loop'],
  ['\nPort ssh2', 'gw', /config line 2: Bad port 'ssh2'[^]*ssh -G gw/],
  ['Usr admin', 'gw', /config: line 1: Bad configuration option: usr/],
  ['', 'gw;id', 'is not a host or user name'],
  ['', '-oProxyCommand', 'is not a host or user name'],
])('refuses %j for %s', async (config, host, message) => {
  sshDirectory({ config });
  await expect(resolveTarget({ host })).rejects.toThrow(message);
});

test('says what to install when there is no ssh', async () => {
  vi.stubEnv('PATH', sshDirectory());
  await expect(resolveTarget({ host: 'gw' })).rejects.toThrow(/no ssh in PATH[^]*openssh-client/);
});
