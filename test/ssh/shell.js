// The root shell, through the lab's real sshd, doas and mksh.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startLab, until, WORK } from '../lab/harness.js';
import { operator } from './operator.js';

export function testShell({ systemSsh }) {
  let lab, act;
  beforeAll(async () => {
    lab = await startLab();
    if (systemSsh) await lab.useSystemSsh();
    act = await operator(lab);
  });
  afterAll(() => lab?.stop());

  test.each(['admin', 'root'])(
    'scripts stay apart and exact for %s, on a full disk, after a noisy login',
    async (user) => {
      await lab.write('gw1', '/etc/ssh/sshrc', 'printf "no newline"; printf noise >&2\n');
      await lab.fillDisk('gw1');
      onTestFinished(() => lab.freeDisk('gw1').then(() => lab.sh('gw1', 'rm /etc/ssh/sshrc')));
      const expected = [
        ['id -u', 0, '0\n', ''],
        ['printf " a\\0\\377\\n\\n"; printf "é " >&2; exit 7', 7, ' a\0\xff\n\n', 'é '],
        ["if 'open", 1, '', expect.stringMatching(/quote/)],
        ['cat; x=1; cd /etc; exec >/dev/null 2>&1; set -e; false; exit 9', 1, '', ''],
        ['trap "echo bye" EXIT; echo "[$x]" $# # it\'s a comment', 0, '[] 0\nbye\n', ''],
        ['', 0, '', ''],
        ['yes é | head -n 50000 >&2', 0, '', 'é\n'.repeat(50000)],
        [`echo ${'x'.repeat(100000)} | wc -c | tr -d ' '`, 0, '100001\n', ''],
        ['ps -ax -o args | grep -c "[n]ot on a command line"; : not on a command line', 0, '0\n', ''],
      ];
      const results = await act(
        async ({ connect }, user, scripts) => {
          const connection = await connect({ host: 'gw1', user });
          const shell = connection.shell();
          const results = await Promise.all(scripts.map((script) => shell.run(script)));
          connection.close();
          return results.map(({ status, stdout, stderr }) => [status, stdout.toString('latin1'), stderr]);
        },
        user,
        expected.map(([script]) => script),
      );
      expect(results).toEqual(expected.map(([, ...result]) => result));
    },
  );

  test('a long script is not read a byte at a time', async () => {
    const counts = await act(async ({ connect, ADMIN, output }) => {
      const connection = await connect(ADMIN);
      const counts = await output(connection.shell(), `: ${'x'.repeat(100000)}; cat /proc/$$/io`);
      connection.close();
      return counts;
    });
    expect(Number(/^syscr: (\d+)/m.exec(counts)[1])).toBeLessThan(5000);
  });

  test('a script is fed its data, and may stop reading', async () => {
    const results = await act(async ({ connect, ADMIN }) => {
      const connection = await connect(ADMIN);
      const data = async function* () {
        for (let n = 0; n < 8; n++) yield Buffer.alloc(1e6, '\n~.');
      };
      const counted = await connection.feed('echo $(id -u) $(wc -c) >&2', data());
      const refused = await connection.feed('echo full >&2; exit 3', data());
      connection.close();
      return [counted, refused];
    });
    expect(results).toEqual([
      { status: 0, stderr: '0 8000000\n' },
      { status: 3, stderr: 'full\n' },
    ]);
  });

  test('a hundred scripts cost three round trips after login', async () => {
    await lab.write('operator', `${WORK}/../.ssh/config`, 'HostKeyAlias gw1\n');
    const trips = await act(async ({ connect, slowLink }) => {
      const link = await slowLink();
      const connection = await connect({ host: '127.0.0.1', port: link.port, user: 'admin' });
      const before = link.trips;
      const shell = connection.shell();
      await Promise.all(Array.from({ length: 100 }, (_, n) => shell.run(`echo ${n}`)));
      connection.close();
      return link.trips - before;
    });
    expect(trips).toBe(3);
  });

  test('a timeout counts from the script before, and ends one shell only; labels hide scripts', async () => {
    const { results, other, trace } = await act(async ({ connect, ADMIN, outcome, output }) => {
      const trace = [];
      const connection = await connect(ADMIN, { trace: (line) => trace.push(line) });
      const shell = connection.shell();
      const calls = [
        shell.run('sleep 1.2; exit 4', { label: 'slow' }),
        shell.run('exit 5', { timeout: 1 }),
        shell.run('sleep 9', { timeout: 0.1 }),
        shell.run(':'),
      ];
      shell.run(': nobody waits for this one');
      const results = await Promise.all(calls.map((call) => outcome(call.then(({ status }) => status))));
      results.push(await outcome(shell.run(':')));
      const other = await output(connection.shell(), 'echo alive');
      connection.close();
      return { results, other, trace };
    });
    expect(results).toEqual([4, 5, ...Array(3).fill('ConnectionLost: gw1: no answer within 0.1 s')]);
    expect(other).toBe('alive\n');
    expect(trace[2]).toMatch(/^gw1# slow {2}\[exit 4, \d{4} ms\]$/);
    expect(trace[4]).toMatch(/^gw1# sleep 9 {2}\[no result, \d+ ms\]$/);
  });

  test.each(['silent', 'reset'])(
    'a %s link loses what is pending, and reconnect is a new connection',
    async (fault) => {
      onTestFinished(() => lab.link('gw1', 'restore'));
      const { lost, again } = await act(async ({ connect, ADMIN, local, outcome, output }, fault) => {
        const connection = await connect(ADMIN);
        const shell = connection.shell();
        await shell.run(':');
        local(`lab link gw1 ${fault}`);
        const calls = [
          shell.run(`: ${'x'.repeat(3e6)}`, { timeout: 0.5 }),
          shell.run(':'),
          connection.reconnect(0.5),
        ];
        const lost = await Promise.all(calls.map(outcome));
        connection.close();
        lost.push(await outcome(connection.shell().run(':')));
        local('lab link gw1 restore');
        const next = await connection.reconnect();
        const again = await output(next.shell(), 'echo back');
        local(`lab link gw1 ${fault}`);
        next.close();
        return { lost, again };
      }, fault);
      expect(lost).toEqual(Array(4).fill(expect.stringMatching(/^ConnectionLost: gw1: /)));
      expect(again).toBe('back\n');
    },
  );

  test('the shell lives until we close, and one that dies is a lost connection', async () => {
    const { pids, killed } = await act(async ({ connect, ADMIN, outcome, output }) => {
      const connection = await connect(ADMIN);
      const shell = connection.shell();
      const pids = [await output(shell, 'echo $$'), await output(shell, 'kill -0 $$ && echo $$')];
      const killed = await outcome(connection.shell().run('echo partial; kill -9 $$'));
      connection.close();
      return { pids, killed };
    });
    expect(pids).toEqual([expect.stringMatching(/^\d+\n$/), pids[0]]);
    expect(killed).toBe('ConnectionLost: gw1: the remote shell went away');
    await until(async () => (await lab.on('gw1', `kill -0 ${pids[0]}`)).status !== 0);
  });

  test.each([
    ['rm /etc/doas.conf', /not enabled[^]*\n +permit nopass admin as root$/],
    ['echo permit nopass root >/etc/doas.conf', /no rule for admin[^]*\n +permit nopass admin as root$/],
    ['echo permit :wheel >/etc/doas.conf', /wants a password[^]*\n +permit nopass admin as root$/],
    ['chmod 666 /etc/doas.conf', /does not trust[^]*chmod 600/],
    ['mv /usr/bin/doas /usr/bin/doas.away', /not an OpenBSD host/],
  ])('after `%s`, the refusal says what to do', async (damage, message) => {
    await lab.sh('gw1', damage);
    onTestFinished(async () => {
      await lab.write('gw1', '/etc/doas.conf', 'permit nopass admin as root\n', 0o600);
      await lab.on('gw1', 'mv /usr/bin/doas.away /usr/bin/doas');
    });
    const { result } = await act(({ logIn, ADMIN }) => logIn(ADMIN));
    expect(result).toMatch(/^Refusal: gw1: /);
    expect(result).toMatch(message);
  });
}
