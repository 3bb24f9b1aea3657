import { execFileSync } from 'node:child_process';
import { describe, expect, test, vi } from 'vitest';
import { resolveTarget } from '../../src/ssh/settings.ts';
import { sshDirectory } from './home.ts';

describe('agrees with ssh -G', () => {
  const files = {
    config: `
      # The first value wins.
      Include $SSH/conf.d/*.conf $SSH/absent
      Host gw? !gw9
        HostName %h.example.com # trailing comment
        User=admin
      host "lab" edge-*
        hostname 2001:DB8::1
        PORT 2222
        HostKeyAlias Edge
        Include $SSH/nested
      Match host *.example.com !user root
        IdentitiesOnly yes
      Match originalhost other,spare exec "test %n = spare"
        Port 2200
      Match final host gw1.example.com,gw10
        User late
        HostKeyAlias late
      Host *
        User fallback
        Port 22\r
    `,
    'conf.d/b.conf': 'Host included\n  User second\n  Port 2022\n',
    'conf.d/a.conf': 'Host included\n  User first\n',
    'conf.d/.hidden.conf': 'User hidden\n',
    nested: 'User nested\nHost edge-2\n  IdentitiesOnly yes\n',
  };

  test.each(['gw1', 'gw', 'gw9', 'gw10', 'lab', 'edge-2', 'included', 'other', 'spare', '::1'])(
    '%s',
    (host) => {
      const directory = sshDirectory(files);
      const output = execFileSync('ssh', ['-GT', '-F', `${directory}/config`, host], { encoding: 'utf8' });
      const said = (keyword) => output.match(new RegExp(`^${keyword} (.*)`, 'm'))?.[1];
      expect(resolveTarget({ host })).toMatchObject({
        hostName: said('hostname'),
        user: said('user'),
        port: Number(said('port')),
        hostKeyAlias: said('hostkeyalias'),
        identitiesOnly: said('identitiesonly') === 'yes',
      });
    },
  );
});

test('the inventory outranks ssh_config, and its key goes first', () => {
  const directory = sshDirectory({
    config: 'Include keys\nUser other\nPort 2\nIdentityFile "%d/.ssh/%r at %h"',
    keys: 'IdentityFile ~/.ssh/one',
  });
  expect(
    resolveTarget({ host: '[2001:db8::1]', user: 'admin', port: 3, identityFile: '~/.ssh/5%h' }),
  ).toMatchObject({
    user: 'admin',
    port: 3,
    identityFiles: [`${directory}/5%h`, `${directory}/one`, `${directory}/admin at 2001:db8::1`],
  });
});

test('a chain of jumps is followed from its end, each with its own settings', () => {
  sshDirectory({
    config: 'Host gw\n ProxyJump a,ssh://u@[2001:db8::2]:23\n ProxyCommand no\nHost a\n Port 24',
  });
  expect(resolveTarget({ host: 'gw' })).toMatchObject({
    proxyCommand: undefined,
    jump: {
      hostName: '2001:db8::2',
      user: 'u',
      port: 23,
      jump: { hostName: 'a', port: 24, jump: undefined },
    },
  });
});

test('ProxyCommand keeps its quotes and gets its tokens', () => {
  sshDirectory({ config: 'ProxyCommand ssh -o A=b -W "[%h]:%p" 100%%\nProxyJump no' });
  expect(resolveTarget({ host: 'gw' })).toMatchObject({
    proxyCommand: 'ssh -o A=b -W "[gw]:22" 100%',
    jump: undefined,
  });
});

test.each([
  ['', '/from/environment'],
  ['IdentityAgent none', undefined],
  ['IdentityAgent $OTHER', '/other'],
  ['IdentityAgent ${OTHER}/%h', '/other/gw'],
])('the agent with %j', (config, agent) => {
  sshDirectory({ config });
  vi.stubEnv('SSH_AUTH_SOCK', '/from/environment');
  vi.stubEnv('OTHER', '/other');
  expect(resolveTarget({ host: 'gw' }).agent).toBe(agent);
});

test.each([
  ['Include config', 'gw', 'Include is nested too deeply'],
  ['ProxyJump gw', 'gw', 'ProxyJump goes round in a loop'],
  ['Port ssh2', 'gw', 'ssh2 is not a port'],
  ['User "open', 'gw', 'config: cannot read this ssh_config'],
  ['', 'gw;id', 'is not a host or user name'],
  ['', '-oProxyCommand', 'is not a host or user name'],
])('refuses %j for %s', (config, host, message) => {
  sshDirectory({ config });
  expect(() => resolveTarget({ host })).toThrow(message);
});
