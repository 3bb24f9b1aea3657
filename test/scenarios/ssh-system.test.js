// Runs that the system's ssh carries, against the lab's real sshd.
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { succeed, WORKER1 } from '../e2e/serving.js';
import { openTerminal } from '../e2e/wizard-terminal.js';
import { installTraps, setTrap } from '../faults/trap.js';
import { CHECKOUT, startLab, SYSTEM_SSH, until, WORK } from '../lab/harness.js';
import { expectRollbackByGateway, expectRollbackOverOldConnection } from '../ssh/lockout.js';
import { operator } from '../ssh/operator.js';

const ROOT = { result: '0\n', asked: [] };
const MULTIPLEX = 'ControlMaster auto\nControlPath ~/.ssh/master-%r@%h\nControlPersist 10m';
const KEYS = '/home/admin/.ssh/authorized_keys';

let lab, act, applied;
const here = (script) => lab.sh('operator', `cd ~/.ssh; ${script}`);
const config = (...lines) => lab.write('operator', `${WORK}/../.ssh/config`, `${lines.join('\n')}\n`);
const logIn = (target = {}) => act(({ logIn, ADMIN }, target) => logIn({ ...ADMIN, ...target }), target);
const expectUnchanged = () => until(async () => expect(await lab.state('gw1')).toEqual(applied), 20);

/** The lab's processes share one list, and only ours name their directory or a host called gateway. */
const leftovers = () =>
  here(`ps -e -o args | grep -E '^(/bin/sh -c directory|ssh .*(ocpgw-ssh-| gateway ))' || :; ls ${WORK}/tmp`);

async function sshd(port, options) {
  await lab.sh('gw1', `/usr/sbin/sshd -p ${port} -o PidFile=none ${options}`);
  await until(() => here(`nc -z gw1 ${port}`));
}

/** Starts a master of the user's, and returns its process id. */
async function master(destination) {
  await here(`ssh ${destination} true`);
  const [, pid] = /pid=(\d+)/.exec(await here(`ssh -O check ${destination} 2>&1`));
  onTestFinished(() => here(`kill -KILL ${pid} || :; rm -f master-*`));
  return pid;
}

beforeAll(async () => {
  lab = await startLab();
  act = await operator(lab);
  await succeed(lab, 'apply');
  await installTraps(lab);
  const ca = await here(`mkdir ${WORK}/tmp; cp known_hosts known_hosts.stock
    for key in ca certified; do ssh-keygen -q -N '' -t ed25519 -f $key; done
    ssh-keygen -q -s ca -I operator -n admin certified.pub; cat ca.pub`);
  await lab.edit('gw1', KEYS, (text) => `${text}cert-authority ${ca}`);
  applied = await lab.state('gw1');
}, 120_000);
afterEach(async () => {
  await here('rm -f config; cp known_hosts.stock known_hosts');
  await until(async () => expect(await leftovers()).toBe(''));
});
afterAll(() => lab?.stop());

describe('logs in', () => {
  test('with a certificate beside its key', async () => {
    expect(await logIn({ identityFile: '~/.ssh/certified' })).toEqual(ROOT);
  });

  test('with a certificate in the agent', async () => {
    const [, pid] = /PID=(\d+)/.exec(await here('ssh-agent -s -a $PWD/agent'));
    onTestFinished(() => here(`kill ${pid}`));
    await here('SSH_AUTH_SOCK=agent ssh-add certified');
    await config('IdentityAgent ~/.ssh/agent', 'IdentityFile none');
    expect(await logIn()).toEqual(ROOT);
  });

  test('to a host that only its certificate vouches for', async () => {
    await lab.write(
      'operator',
      'host.pub',
      await lab.sh('gw1', 'ssh-keygen -yf /etc/ssh/ssh_host_ed25519_key'),
    );
    await here(`ssh-keygen -q -s ca -h -I gw1 -n gw1 ${WORK}/host.pub
      echo "@cert-authority * $(cat ca.pub)" >known_hosts`);
    await lab.write('gw1', '/root/host-cert.pub', await lab.read('operator', 'host-cert.pub'));
    await sshd(2201, '-o HostCertificate=/root/host-cert.pub');
    expect(await logIn({ port: 2201 })).toEqual(ROOT);
    expect((await logIn({ port: 2201, host: '192.0.2.1' })).result).toContain(
      'name is not a listed principal',
    );
  });

  test('to a host that allows only post-quantum key exchange', async () => {
    await sshd(2202, '-o KexAlgorithms=sntrup761x25519-sha512@openssh.com');
    expect(await logIn({ port: 2202 })).toEqual(ROOT);
  });

  test('to a host that allows only ChaCha20-Poly1305', async () => {
    await sshd(2203, '-o Ciphers=chacha20-poly1305@openssh.com');
    expect(await logIn({ port: 2203 })).toEqual(ROOT);
  });

  test("without the user's commands, forwardings and terminal", async () => {
    await config(
      SYSTEM_SSH,
      'RemoteCommand touch /tmp/ridden\nRequestTTY force\nSessionType none\nStdinNull yes\nEscapeChar e',
      'ForkAfterAuthentication yes\nPermitLocalCommand yes\nLocalCommand touch ~/.ssh/ridden\nLogLevel QUIET',
      'ForwardAgent yes\nExitOnForwardFailure yes\nRemoteForward 22 localhost:22\nLogVerbose *',
      MULTIPLEX,
    );
    expect(await logIn()).toEqual(ROOT);
    expect((await here('ls')) + (await lab.sh('gw1', 'ls /tmp'))).not.toMatch(/ridden|master/);
  });
});

describe('a playbook that blocks SSH', () => {
  test('is rolled back by the gateway alone', async () => {
    await config(SYSTEM_SSH);
    await expectRollbackByGateway(lab);
    await expectUnchanged();
  });

  test("is rolled back over the user's ControlMaster, which lives on", async () => {
    await config(SYSTEM_SSH, MULTIPLEX);
    const pid = await master('admin@192.0.2.1');
    expect(await expectRollbackOverOldConnection(lab, '--verbose')).toContain('a ControlMaster is alive');
    await expectUnchanged();
    expect(await here('ssh -O check admin@192.0.2.1 2>&1')).toContain(`pid=${pid}`);
  });

  // The jump host is the gateway itself, so only a new connection to the jump host can meet the lockout.
  test("is rolled back although the jump host's master still gets in", async () => {
    await config(
      'Host 192.0.2.1\nHostName 127.0.0.1\nHostKeyAlias gw1\nProxyJump root@gw1\nHost *',
      MULTIPLEX,
    );
    await master('root@gw1');
    const stderr = await expectRollbackOverOldConnection(lab, '--verbose');
    expect(stderr).toContain('a ControlMaster for its jump host');
    expect(stderr).not.toContain('does not answer');
    await expectUnchanged();
  });
});

test("a shell over the user's master ends with us, and its doas error is the usual one", async () => {
  await config(MULTIPLEX);
  await master('admin@gw1');
  const pid = await act(async ({ connect, ADMIN, output }) => {
    const connection = await connect(ADMIN);
    return output(connection.shell(), 'echo $$').finally(connection.close);
  });
  await until(async () => (await lab.on('gw1', `kill -0 ${Number(pid)}`)).status !== 0);

  await lab.sh('gw1', 'mv /etc/doas.conf /root');
  onTestFinished(() => lab.sh('gw1', 'mv /root/doas.conf /etc'));
  const refusal = await act(async ({ connect, ADMIN, outcome }) => {
    const connection = await connect(ADMIN);
    return outcome(connection.shell().run(':')).finally(connection.close);
  });
  expect(refusal).toMatch(/^Refusal: gw1: doas is not enabled\n +doas: .*\n +fix: /);
});

test('an ssh in ProxyCommand uses no master either', async () => {
  await config(
    'Host inner\nHostName 127.0.0.1\nHostKeyAlias gw1\nProxyCommand ssh -W %h:%p root@gw1\nHost *',
    MULTIPLEX,
  );
  await here(`kill -STOP ${await master('root@gw1')}`);
  expect(await logIn({ host: 'inner' })).toEqual(ROOT);
});

test.each([
  ['STOP', 'admin@gw1', 'gw1'],
  ['KILL', 'admin@gw1', 'gw1'],
  ['STOP', 'root@gw1', 'inner'],
])('after SIG%s, the master for %s is passed over', async (signal, destination, host) => {
  await config('Host inner\nHostName 127.0.0.1\nHostKeyAlias gw1\nProxyJump root@gw1\nHost *', MULTIPLEX);
  await here(`kill -${signal} ${await master(destination)}`);
  expect(await logIn({ host })).toEqual(ROOT);
});

describe('a change', () => {
  beforeAll(() => lab.changeInventory(({ clusters }) => clusters[0].nodes.push(WORKER1)));

  test('is refused if only the master gets in', async () => {
    await config(MULTIPLEX);
    await master('admin@192.0.2.1');
    await config(MULTIPLEX, 'IdentityFile none');
    const { status, stderr } = await lab.run('apply');
    expect(stderr).toMatch(/cannot log in as admin[^]*must be confirmed over a new connection/);
    expect(status).toBe(1);
    await expectUnchanged();
  });

  test('is rolled back over the same ssh after Ctrl-C on the terminal', async () => {
    await config(SYSTEM_SSH);
    const trap = await setTrap(lab, 'gw1', 'step 2');
    const terminal = await openTerminal(lab, ['apply', '--yes', '--verbose']);
    await trap.sprung();
    await terminal.press('C-c');
    const screen = await terminal.sees(/error: [^]*rolled back/);
    expect(screen).not.toMatch(/went away|connection broke/);
    await expectUnchanged();
  });

  test('leaves no process, socket or session behind when the tool is killed', async () => {
    await config(SYSTEM_SSH);
    const trap = await setTrap(lab, 'gw1', 'step 2');
    const run = lab.spawn('apply', '--revert-after', '6', { env: { TMPDIR: `${WORK}/tmp` } });
    await trap.sprung();
    expect(await leftovers()).toMatch(/^ssh -N [^]*^ocpgw-ssh-/m);
    await run.kill('SIGKILL');
    await until(async () => expect(await leftovers()).toBe(''));
    expect(await here('ss -Htn state established dport = :22')).toBe('');
    await expectUnchanged();
  });

  test('asks for each touch of a FIDO key, also under a spinner', async () => {
    const agent = lab.spawnOn(
      'operator',
      `exec node ${CHECKOUT}/test/ssh/fido-agent.js ~/.ssh/fido ~/.ssh/finger`,
    );
    onTestFinished(() => agent.kill());
    await agent.waitFor('\n');
    await lab.edit('gw1', KEYS, (text) => text + agent.stdout);
    await config('IdentityAgent ~/.ssh/fido', 'IdentityFile none');
    const terminal = await openTerminal(lab, ['apply']);
    await terminal.sees('192.0.2.1: touch your security key');
    await here('touch finger');
    await terminal.asked('Make these changes?');
    await here('rm finger');
    await terminal.press('y');
    await terminal.sees(/Make these changes[^]*touch your security key/, 60);
    await here('touch finger');
    expect(await terminal.status()).toBe(0);
  });
});
