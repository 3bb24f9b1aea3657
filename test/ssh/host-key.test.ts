import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import ssh2 from 'ssh2';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Interrupted } from '../../src/lib/errors.ts';
import { Attempt } from '../../src/ssh/attempt.ts';
import { HostKeyCheck } from '../../src/ssh/builtin/host-key.ts';
import { resolveTarget } from '../../src/ssh/settings.ts';
import { sshDirectory } from './home.ts';

const [ours, other] = [256, 384].map((bits) => ssh2.utils.generateKeyPairSync('ecdsa', { bits }).public);
const blob = (line) => Buffer.from(line.split(' ')[1], 'base64');
const keygen = (...args) => execFileSync('ssh-keygen', args, { encoding: 'utf8', stdio: 'pipe' });
const resolveAll = (...hosts) => Promise.all(hosts.map((host) => resolveTarget({ host })));

/** `target` may have been resolved already. */
async function verify(target, trustHostKey, seconds = 10) {
  const check = new HostKeyCheck(target.options ? target : await resolveTarget(target));
  const attempt = new Attempt(seconds, trustHostKey && { trustHostKey });
  onTestFinished(() => attempt.close());
  return Promise.race([check.verify(blob(ours), attempt), attempt.expired]);
}

test.each([
  ['a list', `# comment\n\na,GW,b ${ours} note\r\n`, 22],
  ['a pattern', `g?,!other ${ours}`, 22],
  ['a port', `gw ${other}\n[gw]:2222 ${ours}`, 2222],
  ['an entry without the port', `gw ${ours}`, 2222],
  ['one key of several', `gw ${other}\ngw ${ours}\n@revoked * ${other}`, 22],
])('knows a key by %s', async (_, known_hosts, port) => {
  sshDirectory({ known_hosts });
  await expect(verify({ host: 'gw', port })).resolves.toBeUndefined();
});

test('knows a name that ssh-keygen hashed', async () => {
  const directory = sshDirectory({ known_hosts: `[gw]:2222 ${ours}\n` });
  keygen('-H', '-f', `${directory}/known_hosts`);
  await verify({ host: 'gw', port: 2222 });
  await expect(verify({ host: 'gw' })).rejects.toThrow('not known');
});

test.each([
  [`\ngw ${other}`, /has changed from the one at .*known_hosts:2[^]*ssh-keygen -f \S+ -R gw/],
  [`gw ${ours}\n@revoked * ${ours}`, /revoked at .*known_hosts:2/],
])('refuses without asking, whatever StrictHostKeyChecking says: %#', async (known_hosts, message) => {
  sshDirectory({ known_hosts, config: 'StrictHostKeyChecking no' });
  const ask = vi.fn(async () => true);
  await expect(verify({ host: 'gw' }, ask)).rejects.toThrow(message);
  expect(ask).not.toHaveBeenCalled();
});

test.each([`*,!gw ${ours}`, `[gw]:2222 ${ours}`, `#gw ${ours}`])(
  'an unknown key is refused with its fingerprint and a fix that works: %#',
  async (line) => {
    const directory = sshDirectory({ known_hosts: `${line}\n`, 'key.pub': ours });
    const { message } = await verify({ host: 'gw' }).catch((error) => error);
    expect(message).toContain(keygen('-lf', `${directory}/key.pub`).split(' ')[1]);
    execFileSync('sh', ['-c', message.split('\n').at(-1)]);
    await verify({ host: 'gw' });
  },
);

test.each(['yes', 'no'])(
  'an approved key is appended for ssh to find, with HashKnownHosts %s',
  async (hash) => {
    const directory = sshDirectory({ known_hosts: `old ${other}`, config: `HashKnownHosts ${hash}` });
    await verify({ host: 'gw', port: 2222 }, async () => true);
    expect(keygen('-F', '[gw]:2222', '-f', `${directory}/known_hosts`)).toContain(ours);
    expect(keygen('-F', 'old', '-f', `${directory}/known_hosts`)).toContain(other);
    expect(readFileSync(`${directory}/known_hosts`, 'utf8').includes('[gw]')).toBe(hash === 'no');
  },
);

test('a declined key is not recorded', async () => {
  sshDirectory();
  await expect(verify({ host: 'gw' }, async () => false)).rejects.toThrow('not known');
  await expect(verify({ host: 'gw' })).rejects.toThrow('not known');
});

test('StrictHostKeyChecking accept-new does not ask, and yes does not either', async () => {
  sshDirectory({ config: 'Host a\nStrictHostKeyChecking accept-new\nHost b\nStrictHostKeyChecking yes' });
  await verify({ host: 'a' });
  await expect(verify({ host: 'b' }, async () => true)).rejects.toThrow('not known');
});

test('HostKeyAlias and UserKnownHostsFile say where to look; known types are asked for first', async () => {
  sshDirectory({ config: 'HostKeyAlias edge\nUserKnownHostsFile $SSH/a $SSH/b', b: `edge ${other}` });
  const algorithms = new HostKeyCheck(await resolveTarget({ host: 'gw', port: 2222 })).algorithms();
  expect(algorithms.slice(0, 2)).toEqual(['ecdsa-sha2-nistp384', 'ssh-ed25519']);
});

test('questions come one at a time, once for a host, and off the clock', async () => {
  sshDirectory();
  const events = [];
  const ask = async (host) => {
    events.push(`ask ${host}`);
    await new Promise((resolve) => setTimeout(resolve, 100));
    return events.push('answer') > 0;
  };
  await Promise.all((await resolveAll('a', 'b', 'a')).map((host) => verify(host, ask, 0.05)));
  expect(events).toEqual(['ask a', 'answer', 'ask b', 'answer']);
});

test('Ctrl-C ends the questions that wait, but not later ones', async () => {
  sshDirectory();
  const ask = vi.fn().mockRejectedValue(new Interrupted({ cause: 'interrupted' }));
  const results = await Promise.allSettled(
    (await resolveAll('a', 'b', 'c')).map((host) => verify(host, ask)),
  );
  expect(results.map(({ reason }) => reason.exitStatus)).toEqual([130, 130, 130]);
  expect(ask).toHaveBeenCalledOnce();
  await verify({ host: 'a' }, async () => true);
});
