// Which transport logs in, and what it refuses. The server is on loopback, and takes any key and one password.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import ssh2 from 'ssh2';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Interrupted } from '../../src/lib/errors.ts';
import { connect } from '../../src/ssh/connect.ts';
import { sshDirectory } from './home.ts';

vi.setConfig({ testTimeout: 30_000 });

const rsa = ssh2.utils.generateKeyPairSync('rsa', { bits: 2048 });
const [host, user, other] = [1, 2, 3].map(() => ssh2.utils.generateKeyPairSync('ecdsa', { bits: 256 }));
const keygen = (...args) => execFileSync('ssh-keygen', args, { encoding: 'utf8', stdio: 'pipe' });
const TRANSPORTS = { 'the built-in client': '', "the system's ssh": 'RekeyLimit 1G\n' };

/** The server shows `keys` in turn, and then stays with the last. */
async function setUp(config, files = {}, { keys = [host], method = 'publickey' } = {}) {
  const seen = { connections: 0, passwords: [] };
  const welcome = (client) =>
    client
      .on('error', () => {})
      .on('authentication', (request) => {
        if (request.method === 'password') seen.passwords.push(request.password);
        if (request.method === method && (request.password ?? 'right') === 'right') request.accept();
        else request.reject([method]);
      });
  const server = createServer((socket) => {
    const key = keys[seen.connections++] ?? keys.at(-1);
    new ssh2.Server({ hostKeys: [key.private] }, welcome).injectSocket(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const directory = sshDirectory({
    config: `${config}\nHost *\nHostName 127.0.0.1\nHostKeyAlias gw\nPort ${server.address().port}`,
    known_hosts: `gw ${keys[0].public}\n`,
    id_ecdsa: user.private,
    'host.pub': host.public,
    'other.pub': other.public,
    ...files,
  });
  return Object.assign(seen, { directory });
}

/** Logs in and reconnects. Returns all that was traced and asked, and the outcome, as text. */
async function logIn(answers?, target = {}) {
  const lines = [];
  const answer = async (...question) => {
    lines.push(`asked: ${question.join(' ')}`);
    if (answers[0] instanceof Error) throw answers[0];
    return answers.shift();
  };
  const prompts = answers && { secret: answer, trustHostKey: answer };
  try {
    const first = await connect(
      { host: 'gw', user: 'admin', ...target },
      { prompts, trace: (line) => lines.push(line) },
    );
    (await first.reconnect().finally(() => first.close())).close();
    lines.push('done');
  } catch (error) {
    lines.push(error.message);
  }
  return lines.join('\n');
}
const questions = (text) => text.match(/(?<=^asked: ).*/gm) ?? [];

test.each([
  '',
  'GSSAPIAuthentication yes\nSendEnv LANG\nServerAliveInterval 30\nCompression yes\nAddKeysToAgent yes',
  'ForwardAgent yes\nLocalForward 8080 localhost:80\nRemoteCommand tmux\nRequestTTY force',
  'ControlMaster auto\nControlPath $SSH/absent\nControlPersist 10m',
  'Ciphers aes256-ctr\nKexAlgorithms -diffie*\nCheckHostIP no\nProxyJump none',
])('the built-in client is enough for %j', async (config) => {
  await setUp(config);
  expect(await logIn()).toMatch(/^gw: using the built-in client[^]*\ndone$/);
});

test.each([
  ['ProxyCommand nc %h %p # a comment', 'sets proxycommand', 'done'],
  ['ConnectionAttempts 2', 'sets connectionattempts', 'done'],
  ['PreferredAuthentications password', 'sets preferredauthentications', 'cannot log in as admin'],
  ['PubkeyAuthentication no', 'sets pubkeyauthentication', 'cannot log in as admin'],
  ['Ciphers aes192-ctr', 'ciphers in ssh_config allows nothing', 'done'],
  ['Ciphers chacha20-poly1305@openssh.com', 'ciphers in ssh_config allows nothing', 'done'],
  ['KexAlgorithms sntrup761x25519-sha512@openssh.com', 'kexalgorithms', 'no matching key exchange'],
  ['IdentityFile $SSH/%h', 'only ssh can expand', 'done'],
  ['UserKnownHostsFile "$SSH/known hosts"', 'paths in userknownhostsfile', 'done'],
  ['RevokedHostKeys $SSH/other.pub', 'sets revokedhostkeys', 'done'],
  ['RevokedHostKeys $SSH/host.pub', 'sets revokedhostkeys', 'is revoked in'],
  ['RevokedHostKeys $SSH/absent', 'sets revokedhostkeys', 'ssh refuses the host key: Error checking'],
  ['KnownHostsCommand /bin/echo @revoked %H %t %K', 'sets knownhostscommand', 'is revoked in'],
  ['KnownHostsCommand /bin/false', 'sets knownhostscommand', 'KnownHostsCommand'],
])("%j calls for the system's ssh", async (config, reason, outcome) => {
  await setUp(config, { 'known hosts': `gw ${host.public}\n` });
  const [first, ...rest] = (await logIn()).split('\n');
  expect(first).toMatch(new RegExp(`^gw: using the system's ssh, as .*${reason}`));
  expect(rest.join('\n')).toContain(outcome);
});

test.each([
  [2048, /done$/],
  [3072, /Bad server host key/],
])('RequiredRSASize %i holds', async (bits, outcome) => {
  await setUp(`RequiredRSASize ${bits}`, {}, { keys: [rsa] });
  expect(await logIn()).toMatch(outcome);
});

test.each([
  [['-m', 'PKCS8', '-N', ''], 'PKCS#8'],
  [['-Z', 'chacha20-poly1305@openssh.com', '-a', '1', '-N', 'sesame'], 'encrypted with chacha20'],
])('a key made with %j is left to ssh, whatever its name', async (flags, reason) => {
  const { directory } = await setUp('', { id_ecdsa: '' });
  const identityFile = `${directory}/my "key"`;
  keygen('-t', 'ecdsa', '-f', identityFile, ...flags);
  expect(await logIn(['sesame'], { identityFile })).toMatch(new RegExp(`${reason}[^]*\ndone$`));
});

describe.each(Object.entries(TRANSPORTS))('%s', (name, choice) => {
  test.each([
    [
      'changed',
      `\ngw ${other.public}`,
      /has changed from the one at .*known_hosts:2[^]*ssh-keygen -f \S+ -R gw$/,
    ],
    ['of another type', `gw ${rsa.public}`, /has changed from the one at/],
    ['revoked', `gw ${host.public}\n@revoked * ${host.public}`, /is revoked/],
  ])('refuses a key that is %s, at once and whatever ssh_config says', async (_, known_hosts, message) => {
    const seen = await setUp(`${choice}StrictHostKeyChecking no\nNoHostAuthenticationForLocalhost yes`, {
      known_hosts,
    });
    const said = await logIn([true]);
    expect(said).toContain(`using ${name}`);
    expect(said).toMatch(message);
    expect([questions(said), seen.connections]).toEqual([[], 1]);
  });

  test.each([
    ['', undefined, 0],
    ['', [false], 1],
    ['BatchMode yes', [true], 0],
    ['StrictHostKeyChecking yes', [true], 0],
  ])('refuses an unknown key with %j and the answers %j', async (config, answers, asked) => {
    const seen = await setUp(choice + config, { known_hosts: '' });
    const said = await logIn(answers && [...answers]);
    const [, fingerprint] = keygen('-lf', `${seen.directory}/host.pub`).split(' ');
    expect(said).toContain(`gw: the host key is not known\n    ecdsa-sha2-nistp256 ${fingerprint}`);
    expect([questions(said).length, seen.connections]).toEqual([asked, 1]);
    expect(readFileSync(`${seen.directory}/known_hosts`, 'utf8')).toBe('');
  });

  test('asks once about a key that cannot be recorded', async () => {
    await setUp(`${choice}HostKeyAlias unrecorded\nUserKnownHostsFile /dev/null`);
    const said = await logIn([true]);
    expect(questions(said)).toEqual([expect.stringMatching(/^unrecorded \S+ SHA256:/)]);
    expect(said).toMatch(/done$/);
  });

  test('gives no password to a later connection with another key, even a known one', async () => {
    const known_hosts = `gw ${host.public}\ngw ${other.public}\n`;
    const seen = await setUp(choice, { known_hosts }, { keys: [host, other], method: 'password' });
    expect(await logIn(['right'])).toMatch(/has changed since the first connection$/);
    expect(seen.passwords).toEqual(['right']);
  });

  test('requires the same key later, also when known_hosts is /dev/null', async () => {
    await setUp(
      `${choice}StrictHostKeyChecking no\nUserKnownHostsFile /dev/null`,
      {},
      { keys: [host, other] },
    );
    expect(await logIn()).toMatch(/has changed since the first connection$/);
  });

  test.each([
    [['wrong', 'right'], ['wrong', 'right', 'right'], /done$/],
    [['a', 'a', 'c'], ['a', 'a', 'c'], /cannot log in as admin/],
    [[''], [], /cannot log in as admin/],
    [[new Interrupted({ cause: 'interrupted' })], [], /interrupted$/],
    [undefined, [], /password: not asked for, as there is no terminal/],
  ])('with the passwords %j', async (answers, sent, outcome) => {
    const seen = await setUp(choice, {}, { method: 'password' });
    const said = await logIn(answers && [...answers]);
    expect(said).toMatch(outcome);
    expect(questions(said)).toEqual(answers?.map(() => 'Password for admin@gw') ?? []);
    expect(seen).toMatchObject({ passwords: sent, connections: said.endsWith('done') ? 2 : 1 });
  });

  test('asks for a passphrase once for two gateways, and not without a terminal', async () => {
    const { directory } = await setUp(choice);
    keygen('-p', '-N', ' sésame ', '-a', '1', '-f', `${directory}/id_ecdsa`);
    writeFileSync(`${directory}/id_ecdsa.pub`, user.public);
    expect(await logIn()).toContain('id_ecdsa: it needs a passphrase, and there is no terminal');
    const answers = ['wrong', ' sésame '];
    const both = await Promise.all([logIn(answers), logIn(answers)]);
    expect(both).toEqual(Array(2).fill(expect.stringMatching(/done$/)));
    expect(both.flatMap(questions)).toEqual(Array(2).fill(`Passphrase for ${directory}/id_ecdsa`));
  });

  test('says what to check when nothing listens', async () => {
    await setUp(choice);
    expect(await logIn(undefined, { port: 9 })).toMatch(
      /cannot connect to 127.0.0.1 port 9: [^]*rcctl check sshd/,
    );
  });
});
