// Against a server on loopback that lets everyone in, so that each refusal is ours.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import ssh2 from 'ssh2';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Attempt } from '../../src/ssh/attempt.ts';
import { SshServer } from '../../src/ssh/host.ts';
import { resolveTarget } from '../../src/ssh/settings.ts';
import { sshDirectory } from './home.ts';

const host = ssh2.utils.generateKeyPairSync('rsa', { bits: 2048 });
const [user, other] = [1, 2].map(() => ssh2.utils.generateKeyPairSync('ecdsa', { bits: 256 }));
const keygen = (...args) => execFileSync('ssh-keygen', args, { encoding: 'utf8', stdio: 'pipe' });

const algorithms = { kex: ['curve25519-sha256'], cipher: ['aes128-ctr'], hmac: ['hmac-sha2-256'] };
const server = new ssh2.Server({ hostKeys: [host.private], algorithms }, (client) =>
  client
    .on('error', () => {})
    .on('authentication', (request) =>
      request.method === 'none' ? request.reject(['publickey', 'password']) : request.accept(),
    ),
);
beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => void server.close());

function home(config, files = {}) {
  return sshDirectory({
    config: `${config}\nHost *\nHostName 127.0.0.1`,
    known_hosts: `127.0.0.1,localhost ${host.public}`,
    id_ecdsa: user.private,
    'host.pub': host.public,
    'other.pub': other.public,
    ...files,
  });
}

async function logIn() {
  const attempt = new Attempt(10, { secret: async () => 'password', trustHostKey: async () => true });
  try {
    const settings = resolveTarget({ host: 'gw', port: server.address().port });
    await new SshServer({ ...settings, agent: undefined }).logIn(attempt);
    return 'logged in';
  } catch (error) {
    return error.message;
  } finally {
    attempt.close();
  }
}

const NO_PASSWORD = '\nPasswordAuthentication no';

test.each([
  ['', 'logged in'],
  ['RefuseConnection "moved to gw2"', 'RefuseConnection for this host: moved to gw2'],
  ['Host other\nRefuseConnection gone', 'logged in'],
  ['Host gw\nProxyJump hop\nHost hop\nRefuseConnection gone', 'RefuseConnection'],
  ['Tag old\nMatch tagged old\nRefuseConnection gone', 'RefuseConnection'],
  ['Match localnetwork 127.0.0.0/8\nRefuseConnection gone', 'RefuseConnection'],
  ['Match !localnetwork 127.0.0.0/8\nRefuseConnection gone', 'logged in'],
  ['RevokedHostKeys none', 'logged in'],
  ['RevokedHostKeys ~/.ssh/other.pub ~/.ssh/host.pub', 'is revoked in'],
  ['RevokedHostKeys ~/.ssh/absent', 'cannot tell from'],
  ['RevokedHostKeys ~/.ssh', 'cannot tell from'],
  ['RequiredRSASize 2048', 'logged in'],
  ['RequiredRSASize 2049', 'RequiredRSASize'],
  ['HostKeyAlgorithms ssh-ed25519', 'no matching host key'],
  ['HostKeyAlgorithms -rsa-*', 'no matching host key'],
  ['HostKeyAlgorithms ^ssh-ed25519', 'logged in'],
  ['HostKeyAlgorithms ssh-ed25519-cert-v01@openssh.com', 'HostKeyAlgorithms in ssh_config allows none'],
  ['KexAlgorithms mlkem768x25519-sha256', 'KexAlgorithms in ssh_config allows none'],
  ['KexAlgorithms -curve*', 'no matching key exchange'],
  ['Ciphers aes256-ctr', 'no matching C->S cipher'],
  ['Ciphers +aes256-cbc', 'logged in'],
  ['MACs hmac-sha2-512', 'no matching C->S MAC'],
  ['MACs umac-128@openssh.com', 'no matching C->S cipher'],
  ['PubkeyAuthentication no', 'logged in'],
  [`PubkeyAuthentication no${NO_PASSWORD}`, 'password: ruled out'],
  ['PubkeyAuthentication no\nBatchMode yes', 'keys: ruled out'],
  ['PreferredAuthentications gssapi-with-mic', 'keys: ruled out'],
  [`PubkeyAcceptedKeyTypes ssh-ed25519${NO_PASSWORD}`, 'ruled out by PubkeyAcceptedAlgorithms'],
  ['UserKnownHostsFile ~/.ssh/new\nBatchMode yes', 'not known'],
  ['KnownHostsCommand /bin/echo @revoked %H %t %K', 'revoked at KnownHostsCommand:1'],
  ['KnownHostsCommand /bin/false', 'KnownHostsCommand failed'],
  ['KnownHostsCommand /bin/true', 'logged in'],
])('%j: %s', async (config, outcome) => {
  home(config);
  expect(await logIn()).toContain(outcome);
});

test.each([
  ['another key', `# retired\n\n${other.public}\n`, 'logged in'],
  ['nothing', '', 'logged in'],
  ['the key', `${other.public}\r\n  ${host.public} root@gw\r\n`, 'is revoked in'],
  ['a line of known_hosts', `gw ${host.public}\n`, 'line 1 is not a public key'],
  ['half a KRL', 'SSHKRL\n\0\0\0', 'cannot tell from'],
])('a RevokedHostKeys file that holds %s', async (_, revoked, outcome) => {
  home('RevokedHostKeys %d/.ssh/revoked', { revoked });
  expect(await logIn()).toContain(outcome);
});

test.each([
  ['', 'other', 'logged in'],
  ['', 'host', 'is revoked in'],
  ['sha256: ', 'host', 'is revoked in'],
])('a KRL of %s%s.pub', async (how, key, outcome) => {
  const directory = home('RevokedHostKeys ~/.ssh/krl');
  writeFileSync(`${directory}/spec`, `${how}${readFileSync(`${directory}/${key}.pub`)}\n`);
  keygen('-k', '-f', `${directory}/krl`, `${directory}/spec`);
  expect(await logIn()).toContain(outcome);
});

test('CheckHostIP refuses a key that is known by name when its address has another', async () => {
  const old = ssh2.utils.generateKeyPairSync('rsa', { bits: 1024 }).public;
  const known_hosts = `localhost ${host.public}\n[127.0.0.1]:${server.address().port} ${old}`;
  home('HostName localhost\nAddressFamily inet\nCheckHostIP yes', { known_hosts });
  expect(await logIn()).toContain('not the one for 127.0.0.1');
});
