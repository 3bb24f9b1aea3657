// Logging in to the lab's real sshd, with keys from the real ssh-keygen and ssh-agent.
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startLab, SYSTEM_SSH, until, WORK } from '../lab/harness.js';
import { operator } from '../ssh/operator.js';

const ROOT = { result: '0\n', asked: [] };
const PASSWORD = 'pass wörd';

let lab, act;
const here = (script) => lab.sh('operator', `cd ~/.ssh; ${script}`);
const config = (text) => lab.write('operator', `${WORK}/../.ssh/config`, `${text}\n`);
const logIn = (target, ...answers) =>
  act(
    ({ logIn, ADMIN }, target, ...answers) => logIn({ ...ADMIN, ...target }, ...answers),
    target,
    ...answers,
  );

async function agent(...keys) {
  const [, pid] = /PID=(\d+)/.exec(await here('ssh-agent -s -a $PWD/agent'));
  onTestFinished(() => here(`kill ${pid}; rm -f agent`));
  await here(`SSH_AUTH_SOCK=agent ssh-add ${keys.join(' ')}`);
}

/** A second sshd on gw1. */
async function sshd(port, options) {
  await lab.sh('gw1', `/usr/sbin/sshd -p ${port} -o PidFile=none ${options}`);
  await until(() => here(`nc -z gw1 ${port}`));
}

beforeAll(async () => {
  lab = await startLab();
  act = await operator(lab);
  const keys = await here(`cp known_hosts known_hosts.stock
    ssh-keygen -q -N '' -f rsa -t rsa -b 2048 -m PEM
    ssh-keygen -q -N '' -f ecdsa -t ecdsa
    ssh-keygen -q -N sesame -a 1 -f locked -t ed25519
    ssh-keygen -q -N sesame -f locked.pem -t ecdsa -m PEM
    cat rsa.pub ecdsa.pub locked.pub locked.pem.pub
    rm locked.pub locked.pem.pub
    ssh-keygen -q -N sesame -a 1 -f locked.stranger -t ed25519
    for n in 1 2 3 4 5 6 7; do ssh-keygen -q -N '' -C stranger$n -f stranger$n -t ed25519; done`);
  await lab.edit('gw1', '/home/admin/.ssh/authorized_keys', (text) => text + keys);
  const hash = (await here(`openssl passwd -6 '${PASSWORD}'`)).trim();
  await lab.edit('gw1', '/etc/shadow', (text) => text.replace('admin:*', () => `admin:${hash}`));
});
afterEach(() => here('rm -f config; cp known_hosts.stock known_hosts'));
afterAll(() => lab?.stop());

test.each([{ host: '2001:db8::1' }, { identityFile: '~/.ssh/rsa' }, { identityFile: '~/.ssh/ecdsa' }])(
  'logs in with %j',
  async (target) => {
    expect(await logIn(target)).toEqual(ROOT);
  },
);

test.each([
  'ProxyJump root@gw1',
  'ProxyJump root@[2001:db8::1]:22,admin@192.0.2.1',
  'ProxyCommand ssh -W %h:%p root@gw1',
])('reaches a host by %s', async (route) => {
  await config(`Host inner\nHostName 127.0.0.1\nHostKeyAlias gw1\n${route}`);
  expect(await logIn({ host: 'inner' })).toEqual(ROOT);
});

test.each(['ProxyJump root@gw1', 'ProxyCommand nc %h %p'])('reconnects anew through %s', async (route) => {
  await config(`Host inner\nHostName 192.0.2.1\n${route}`);
  // New connections are dropped while the old one lives on, as after a lockout by pf.
  const rule = 'ct state new tcp dport 22 drop';
  const lockOut = `nft 'table inet lockout { chain out { type filter hook output priority 0; ${rule}; }; }'`;
  onTestFinished(() => here('nft delete table inet lockout'));
  const results = await act(async ({ connect, local, outcome, output }, lockOut) => {
    const connection = await connect({ host: 'inner', user: 'admin' });
    local(lockOut);
    const results = [await outcome(connection.reconnect(0.5)), await output(connection.shell(), 'echo old')];
    connection.close();
    return results;
  }, lockOut);
  expect(results).toEqual([expect.stringMatching(/^ConnectionLost: .*no answer within 0.5 s$/), 'old\n']);
});

test.each([
  ['Port 9', /port 9: connect ECONNREFUSED[^]*rcctl check sshd/],
  ['Host gw1\nHostName 127.0.0.1\nPort 9\nProxyJump root@192.0.2.1', /port 9 through 192.0.2.1: .*refused/],
  ['ProxyCommand no-such-program', /no-such-program: not found/],
  ['ProxyCommand sleep 60\nConnectTimeout 1', /no answer within 1 s/],
])('says why it cannot connect with %j', async (text, message) => {
  await config(text);
  const { result } = await logIn({});
  expect(result).toMatch(/^Refusal: gw1: cannot connect/);
  expect(result).toMatch(message);
});

test('an unknown host key is refused, or approved once and then known to ssh too', async () => {
  const [, fingerprint] = (await here('ssh-keygen -lf known_hosts; rm known_hosts')).split(' ');
  expect((await logIn({})).result).toContain(
    `Refusal: gw1: the host key is not known\n    ssh-ed25519 ${fingerprint}`,
  );
  expect(await logIn({}, [true])).toEqual({ ...ROOT, asked: [`gw1 ssh-ed25519 ${fingerprint}`] });
  expect(await here('ssh -o BatchMode=yes admin@gw1 echo known')).toBe('known\n');
});

test('a changed host key is refused without a question', async () => {
  await here('echo gw1 $(cat stranger1.pub) >known_hosts');
  expect(await logIn({}, [true])).toEqual({ result: expect.stringContaining('has changed'), asked: [] });
});

test('a host with several keys is asked for the one we know', async () => {
  const key = await lab.sh('gw1', "ssh-keygen -q -t rsa -b 2048 -N '' -f rsa; cat rsa.pub");
  await sshd(2201, '-h /etc/ssh/ssh_host_ed25519_key -h /root/rsa');
  await here(`echo '[gw1]:2201 ${key.trim()}' >known_hosts; ssh-keygen -H`);
  expect(await logIn({ port: 2201 })).toEqual(ROOT);
});

test.each(['locked', 'locked.pem'])(
  'asks for the passphrase of %s, but not of a key the host refuses',
  async (name) => {
    await config(`IdentityFile ~/.ssh/locked.stranger\nIdentityFile ~/.ssh/${name}`);
    const asked = Array(2).fill(expect.stringMatching(`^Passphrase for .*/${name}$`));
    expect(await logIn({}, ['wrong', 'sesame'])).toEqual({ ...ROOT, asked });
  },
);

test('goes on to the next key when one stays locked', async () => {
  await config('IdentityFile ~/.ssh/locked\nIdentityFile ~/.ssh/ecdsa');
  expect(await logIn({})).toEqual(ROOT);
});

test('a password is asked for again if wrong, and remembered if right', async () => {
  await sshd(2202, '-o PasswordAuthentication=yes -o UsePAM=no');
  const result = await logIn({ port: 2202, identityFile: '~/.ssh/stranger1' }, ['wrong', PASSWORD]);
  expect(result).toEqual({ ...ROOT, asked: Array(2).fill('Password for admin@gw1') });
});

test('a host may want a key and then a password', async () => {
  await sshd(
    2203,
    '-o UsePAM=yes -o KbdInteractiveAuthentication=yes -o AuthenticationMethods=publickey,keyboard-interactive',
  );
  expect(await logIn({ port: 2203 }, [PASSWORD])).toEqual({ ...ROOT, asked: ['Password for admin@gw1'] });
});

test('names PermitRootLogin when root has the right key', async () => {
  await sshd(2204, '-o PermitRootLogin=no');
  expect((await logIn({ port: 2204, user: 'root' })).result).toMatch(/not enough[^]*PermitRootLogin/);
});

test('the agent signs, and a named key goes ahead of its crowd', async () => {
  await agent('stranger?', 'rsa');
  await config('IdentityAgent ~/.ssh/agent');
  expect((await logIn({})).result).toMatch(
    /Too many authentication failures[^]*agent key stranger5: refused/,
  );
  expect(await logIn({ identityFile: '~/.ssh/rsa.pub' })).toEqual(ROOT);
});

test.each(['', SYSTEM_SSH])(
  'a failed login with %j is one connection, and lists what was tried',
  async (choice) => {
    await agent('stranger7', 'ecdsa');
    const files = ['absent', 'locked', 'stranger7'].map((name) => `IdentityFile ~/.ssh/${name}`);
    await config([choice, 'IdentitiesOnly yes', 'IdentityAgent ~/.ssh/agent', ...files].join('\n'));
    await here(
      "nft 'table inet tally { chain out { type filter hook output priority 0; tcp dport 22 tcp flags == syn counter; }; }'",
    );
    onTestFinished(() => here('nft delete table inet tally'));

    const { result } = await logIn({});
    expect(result).toMatch(/^Refusal: gw1: cannot log in as admin \(the host takes publickey, /);
    for (const line of [/absent: no such file/i, 'locked: it needs a passphrase', 'stranger7: refused'])
      expect(result).toMatch(line);
    expect(await here('nft list table inet tally')).toContain('packets 1 ');
  },
);
