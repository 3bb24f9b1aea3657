import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readlinkSync } from 'node:fs';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { CHECKOUT, startLab, until } from '../../lab/harness.js';
import { API, APPS, installBalancer } from './by-hand.js';

describe('a single gateway', () => {
  let lab;
  beforeEach(async () => (lab = await startLab()));
  afterEach(() => lab.stop());

  test('backends answer, and each can be switched', async () => {
    const get = (port, options) => lab.get('lan-client', '192.0.2.71', port, options);
    for (const port of [80, 443, 1936, 6443, 22623, 22624, 30080])
      expect(await get(port)).toEqual({ node: 'ocp1', client: '192.0.2.50' });
    expect(await lab.get('ocp1', '2001:db8::81', 443)).toEqual({ node: 'worker1', client: '2001:db8::71' });
    expect(await get(6443, { path: '/readyz' })).toEqual({ status: 200, body: 'ok' });
    expect(await get(6443, { path: '/readyz', method: 'HEAD' })).toMatchObject({ status: 403 });
    for (const flags of ['-N', '-u -W 1'])
      expect(await lab.sh('lan-client', `echo hi | nc -w 1 ${flags} 192.0.2.71 30007`)).toBe('hi\n');
    const upgrade = 'GET / HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n';
    const input = `${upgrade}Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n`;
    expect(await lab.sh('lan-client', 'nc -N 192.0.2.71 30080', { input })).toContain(
      's3pPLMBiTxaQ9kYGzzhZRbK+xOo=',
    );

    await lab.backend('ocp1', 'router', 'unhealthy');
    expect(await get(1936, { path: '/healthz/ready' })).toMatchObject({ status: 500 });
    await lab.backend('ocp1', 'router', 'silent');
    expect(await get(80, { seconds: 0.5 })).toEqual({ error: 'timeout' });
    await lab.sh('operator', 'lab backend ocp1 router stopped');
    expect(await get(80)).toEqual({ error: 'refused' });
    expect(await get(6443)).toMatchObject({ node: 'ocp1' });
    await lab.backend('all', 'all', 'up');
    expect(await get(80)).toMatchObject({ node: 'ocp1' });
    await expect(lab.backend('ocp9', 'api', 'up')).rejects.toThrow('there are ocp1');
  });

  test('a reboot keeps the files, loses the rest, and boots from the files', async () => {
    const stock = await lab.state('gw1');
    expect(stock.pf.rules['/']).toContain('block return all');
    expect(stock.services.sshd).toEqual({ enabled: true, running: true, flags: '' });
    await lab.sh(
      'gw1',
      'ifconfig igc1 inet alias 192.0.2.80/32; sysctl net.inet.ip.forwarding=1; rcctl -f start unbound',
    );
    expect(await lab.get('routed-client', '192.0.2.71', 80)).toEqual({
      node: 'ocp1',
      client: '198.51.100.50',
    });
    expect(await lab.get('wan-client', '192.0.2.71', 80)).toEqual({ node: 'ocp1', client: '203.0.113.1' });
    expect(await lab.state('gw1')).not.toEqual(stock);
    await lab.reboot('gw1');
    expect(await lab.state('gw1')).toEqual(stock);
    expect(await lab.get('routed-client', '192.0.2.71', 80, { seconds: 0.5 })).toEqual({ error: 'timeout' });

    await installBalancer(lab, 'gw1');
    const ports = `inet 192.0.2.1/24\ninet alias ${API}/32\ninet alias ${APPS}/32\n`;
    await lab.write('gw1', '/etc/hostname.00:00:5e:00:53:a1', ports, 0o640);
    await lab.write('gw1', '/etc/rc.local', 'echo $INRC $(ifconfig -g carp) >/tmp/seen\n');
    await lab.reboot('gw1');
    expect(await lab.read('gw1', '/tmp/seen')).toBe('1 carp: carp demote count 128\n');
    await until(async () => expect(await lab.get('lan-client', APPS, 80)).toMatchObject({ client: APPS }));
    await until(async () =>
      expect(await lab.get('routed-client', API, 6443)).toMatchObject({ client: '198.51.100.50' }),
    );
  });

  test('a load counts what fails', async () => {
    const load = await lab.load('lan-client', ['192.0.2.71:6443', '192.0.2.72:80', '192.0.2.73:443'], {
      long: 1,
    });
    await lab.backend('ocp2', 'router', 'stopped');
    await lab.backend('ocp3', 'router', 'silent');
    await lab.sh('operator', 'sleep 1.5');
    await lab.backend('ocp3', 'router', 'up');
    const result = await load.stop();
    expect(result.nodes.ocp1).toBeGreaterThan(60);
    expect(result.refused).toBeGreaterThan(60);
    expect(result.stalled).toBeGreaterThan(20);
    expect(result.longestGapMs).toBeGreaterThan(1400);
    expect(result.long.filter(({ cut }) => cut).map(({ node }) => node)).toEqual(['ocp2']);
  });

  test('faults: the link, the disk and a command', async () => {
    const ssh = () => lab.on('operator', 'ssh -o ConnectTimeout=2 gw1 true');
    const session = lab.spawnOn('operator', 'ssh gw1 "echo in; sleep 60"');
    await session.waitFor('in');
    await lab.link('gw1', 'reset');
    expect(await session.done).toMatchObject({ status: 255 });
    expect((await ssh()).stderr).toContain('refused');
    await lab.link('gw1', 'silent');
    expect((await ssh()).stderr).toContain('timed out');
    await lab.link('gw1', 'restore');
    expect(await ssh()).toMatchObject({ status: 0 });

    await lab.fillDisk('gw1');
    for (const path of ['/etc/x', '/var/db/x'])
      await expect(lab.write('gw1', path, 'x')).rejects.toThrow('No space');
    await lab.freeDisk('gw1');
    await lab.write('gw1', '/etc/x', 'x');

    const restore = await lab.intercept(
      'gw1',
      'uname',
      'case $(count uname) in 2) exit 9 ;; 4) lab kill gw1 ;; esac',
    );
    expect(await lab.sh('gw1', 'uname; uname || echo $?; uname')).toBe('OpenBSD\n9\nOpenBSD\n');
    expect((await lab.on('gw1', 'uname')).stdout).toBe('');
    await lab.powerOn('gw1');
    await restore();
    expect(await lab.sh('gw1', 'uname -r')).toBe('7.7\n');
  });

  test('a process can be signalled, and tmux works', async () => {
    const child = lab.spawnOn('operator', 'echo ready; exec sleep 60');
    await child.waitFor('ready');
    await child.kill('SIGKILL');
    expect(await child.done).toMatchObject({ status: 137, signal: 'SIGKILL' });
    await lab.sh('operator', 'tmux new -d "on gw1"; tmux send-keys "uname -sr" Enter');
    await until(async () =>
      expect(await lab.sh('operator', 'tmux capture-pane -p')).toContain('OpenBSD 7.7'),
    );
  });
});

describe('npm run lab', () => {
  const script = `${CHECKOUT}/scripts/lab.js`;

  test('passes on stdin and the exit status', () => {
    const args = [script, '--pair', 'sh', '-c', 'ls; echo ${#OCPGW_CARP_PASSWORD}; on gw2 sh'];
    const result = spawnSync(process.execPath, args, { input: 'hostname; exit 7', encoding: 'utf8' });
    expect(result).toMatchObject({ status: 7, stdout: 'inventory.yaml\n16\ngw2.example.com\n' });
  });

  test.runIf(process.getuid() === 0)('leaves no process when its starter is killed', async () => {
    const child = spawn(process.execPath, [script, 'sh', '-c', 'readlink /proc/self/ns/pid; sleep 600']);
    const namespace = String(await once(child.stdout, 'data')).trim();
    const inLab = (pid) => {
      try {
        return readlinkSync(`/proc/${pid}/ns/pid`) === namespace;
      } catch {
        return false;
      }
    };
    const members = readdirSync('/proc').filter(inLab);
    expect(members.length).toBeGreaterThan(5);
    child.kill('SIGKILL');
    await until(() => expect(members.filter(inLab)).toEqual([]));
  });
});
