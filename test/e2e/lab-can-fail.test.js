// The lab without the product: a correct hand-written gateway carries traffic, and each known mistake
// breaks it as it does on OpenBSD.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startLab, until } from '../lab/harness.js';

const VIP = '192.0.2.70';
const NODES = ['ocp1', 'ocp2', 'ocp3'];

const SOURCE_NAT = `pass out quick on igc1 inet proto tcp from 192.0.2.0/24 tagged API nat-to ${VIP}`;
const pfConf = ({ first = '', nat = SOURCE_NAT, policy = 'block all' } = {}) => `set skip on lo
${first}
anchor "hold"
anchor "relayd/*"
${nat}
pass out quick on igc1 inet proto tcp tagged API
block return in quick inet proto tcp to ${VIP}
${policy}
pass out proto tcp user _relayd
pass proto udp to port 53
`;

const DIGEST = 'check https "/readyz" digest "7a85f4764bbd6daf1c3545efbbf0f279a6dc0beb"';
const relaydConf = (check = DIGEST) => `interval 1
timeout 900
table <api> { 192.0.2.71 retry 1, 192.0.2.72 retry 1, 192.0.2.73 retry 1 }
redirect "api" {
	listen on ${VIP} port 6443
	forward to <api> ${check}
	pftag "API"
}
`;

const hold = (mode = 'round-robin') => `table <held> { 192.0.2.73 192.0.2.71 192.0.2.72 }
pass in quick inet proto tcp to ${VIP} port 6443 tag API rdr-to <held> port 6443 ${mode}
`;

let lab;
const gw = (script) => lab.sh('gw1', script);
const api = (client, seconds = 2) => lab.get(client, VIP, 6443, { seconds });
const members = async () => (await gw('pfctl -a relayd/api -t api -T show')).split(/\s+/).filter(Boolean);
const serving = () => until(async () => expect(await members()).toHaveLength(3));
const probed = () =>
  until(async () => expect(await gw('relayctl show hosts')).toMatch(/(total: \d+\/([2-9]|\d\d)[^]*){3}/));

const pidOf = async (command) =>
  new RegExp(`^ *(\\d+) ${command}$`, 'm').exec(await gw('ps ax -o pid,args'))?.[1];

async function loadPf(text, anchor = '') {
  await lab.write('gw1', '/tmp/rules', text);
  await gw(`pfctl -a '${anchor}' -f /tmp/rules`);
}

async function restartRelayd(check) {
  await lab.write('gw1', '/etc/relayd.conf', relaydConf(check));
  await gw('rcctl restart relayd');
}

async function answers(client, count) {
  const all = [];
  while (all.length < count) all.push(await api(client));
  return all;
}

beforeAll(async () => {
  lab = await startLab();
  await gw(`ifconfig igc1 inet alias ${VIP}/32; sysctl net.inet.ip.forwarding=1; rcctl enable relayd`);
  await loadPf(pfConf());
  await restartRelayd();
  await serving();
});
afterAll(() => lab?.stop());

describe('a correct setup', () => {
  test('spreads connections, and keeps the address of a routed client', async () => {
    const routed = await answers('routed-client', 3);
    expect(routed.map(({ node }) => node).sort()).toEqual(NODES);
    expect(routed.map(({ client }) => client)).toEqual(Array(3).fill('198.51.100.50'));
    expect(await api('lan-client')).toMatchObject({ client: VIP });
    expect(await answers('ocp1', 3)).toContainEqual({ node: 'ocp1', client: VIP });
  });

  test('does not serve the gateway itself', async () => {
    expect((await lab.on('gw1', `nc -z -w 1 ${VIP} 6443`)).status).toBe(1);
  });

  test('drops an unhealthy node, and takes it back', async () => {
    await lab.backend('ocp2', 'api', 'unhealthy');
    await until(async () => expect(await members()).toEqual(['192.0.2.71', '192.0.2.73']));
    await lab.backend('ocp2', 'api', 'up');
    await serving();
  });
});

describe('the mistakes of the hand play', () => {
  test('`inet ADDRESS alias` makes no address, and netstart exits 0', async () => {
    const addresses = async (line) => {
      await lab.write('gw1', '/etc/hostname.igc2', `inet 203.0.113.129 255.255.255.192\n${line}\n`);
      return gw('sh /etc/netstart igc2; ifconfig igc2');
    };
    expect(await addresses('inet 203.0.113.130 alias')).not.toContain('203.0.113.130');
    expect(await addresses('inet alias 203.0.113.130 255.255.255.255')).toContain('203.0.113.130');
  });

  test('without source NAT only routed clients connect', async () => {
    await loadPf(pfConf({ nat: '' }));
    const [routed, ...onLink] = await Promise.all([
      api('routed-client'),
      api('lan-client', 1),
      api('ocp1', 1),
    ]);
    expect(routed).toHaveProperty('node');
    expect(onLink).toEqual([{ error: 'timeout' }, { error: 'timeout' }]);
    await loadPf(pfConf());
  });

  test('a `pass quick` above the anchor sends clients to the gateway itself', async () => {
    await loadPf(pfConf({ first: `pass in quick inet proto tcp to ${VIP}` }));
    expect(await api('routed-client')).toEqual({ error: 'refused' });
    expect((await lab.on('lan-client', `nc -z -w 1 ${VIP} 22`)).status).toBe(0);
    await loadPf(pfConf());
    expect((await lab.on('lan-client', `nc -z -w 1 ${VIP} 22`)).status).toBe(1);
  });

  test.each([
    [
      '`check send` sends its backslashes',
      String.raw`check send "GET /readyz HTTP/1.0\r\n\r\n" expect "*200*" tls`,
    ],
    ['`code 200` sends HEAD, which the API refuses', 'check https "/readyz" code 200'],
  ])('%s, so the pool stays empty', async (_, check) => {
    await restartRelayd(check);
    await until(async () => expect(await gw('relayctl show summary')).toContain('api:6443'));
    await gw('sleep 2.2'); // Two rounds.
    expect(await members()).toEqual([]);
    expect(await api('routed-client')).toEqual({ error: 'refused' });
  });

  test('the same request passes as `binary send`', async () => {
    const hex = (text) => Buffer.from(text).toString('hex');
    await restartRelayd(
      `check binary send "${hex('GET /readyz HTTP/1.0\r\n\r\n')}" expect "${hex('HTTP/1.1 200')}" tls`,
    );
    await serving();
  });

  test('unbound refuses a cluster-wide redirect zone', async () => {
    await lab.on('gw1', 'unbound-anchor');
    const stock = await lab.read('gw1', '/var/unbound/etc/unbound.conf');
    const check = async (type) => {
      const zone = `server:\nlocal-zone: "ocp.example.com." ${type}\nlocal-data: "api.ocp.example.com. A ${VIP}"\n`;
      await lab.write('gw1', '/var/unbound/etc/unbound.conf', stock + zone);
      return lab.on('gw1', 'unbound-checkconf');
    };
    expect(await check('static')).toMatchObject({ status: 0 });
    expect(await check('redirect')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('top of zone'),
    });
  });
});

describe('a restart of relayd', () => {
  beforeAll(async () => {
    await restartRelayd();
    await serving();
  });

  async function underLoad(action) {
    const load = await lab.load('lan-client', [`${VIP}:6443`], { stallMs: 3000 });
    await action();
    await gw('sleep 0.2');
    return load.stop();
  }

  test('refuses new connections for an interval, and keeps the open ones', async () => {
    const { refused, cut, longestGapMs } = await underLoad(() => restartRelayd().then(serving));
    expect(refused).toBeGreaterThan(25);
    expect(longestGapMs).toBeGreaterThan(1000);
    expect(cut).toBe(0);
  });

  test('refuses none under a hold', async () => {
    const result = await underLoad(async () => {
      await loadPf(hold(), 'hold');
      await restartRelayd();
      await serving();
      await gw('pfctl -a hold -F rules; pfctl -a hold -F Tables');
    });
    expect(result).toMatchObject({ failures: [], cut: 0 });
    expect(result.ok).toBeGreaterThan(25);
  });

  test('a hold with the same source-hash key sends each client to the same node', async () => {
    const clients = ['routed-client', 'lan-client', 'operator', 'worker1', 'worker2', ...NODES];
    const mapping = () => Promise.all(clients.map(async (client) => (await api(client)).node));
    await restartRelayd(`${DIGEST} mode source-hash "key"`);
    await serving();
    const byRelayd = await mapping();
    expect(new Set(byRelayd).size).toBeGreaterThan(1);
    await gw('rcctl stop relayd');
    await loadPf(hold('source-hash "key"'), 'hold');
    expect(await mapping()).toEqual(byRelayd);
    await gw('pfctl -a hold -F rules');
  });
});

describe('other ways to go wrong', () => {
  test('a check script runs as _relayd, and exit 0 means down', async () => {
    await lab.write('gw1', '/tmp/check', '#!/bin/sh\n[ "$(id -un) $1" != "_relayd 192.0.2.72" ]\n', 0o755);
    await restartRelayd('check script "/tmp/check"');
    await probed();
    expect(await members()).toEqual(['192.0.2.72']);
    await gw('chmod 700 /tmp/check');
    await until(async () => expect(await members()).toEqual([]));
  });

  test('SIGKILL to the parent removes the rules', async () => {
    await restartRelayd();
    await serving();
    await gw(`kill -KILL ${await pidOf('/usr/sbin/relayd')}`);
    await until(async () => expect(await gw(`pfctl -a 'relayd/*' -sr`)).toBe(''));
    // The child that removed the rules closes the control socket only as it exits.
    await until(async () =>
      expect((await lab.on('gw1', 'relayctl poll')).stderr).toContain('Connection refused'),
    );
  });

  test('rcctl does not see a relayd started by hand', async () => {
    await gw('relayd');
    expect(await lab.on('gw1', 'rcctl check relayd')).toMatchObject({ stdout: 'relayd(failed)\n' });
    await gw(`kill ${await pidOf('relayd')}`);
    await until(async () => expect(await pidOf('relayd')).toBeUndefined());
  });

  test('with pf disabled relayd says ok, and exits', async () => {
    expect(await gw('pfctl -d; rcctl start relayd')).toBe('relayd(ok)\n');
    await until(async () => expect((await lab.on('gw1', 'rcctl check relayd')).status).toBe(1));
    await gw('pfctl -e');
  });

  test('`nat-to (igc1)` rotates over the aliases, and `(igc1:0)` does not', async () => {
    const sources = async (pool) => {
      await loadPf(pfConf({ nat: `match out on igc1 inet from 192.0.2.0/24 tagged API nat-to ${pool}` }));
      return (await answers('lan-client', 2)).map(({ client }) => client).sort();
    };
    await loadPf(hold(), 'hold');
    expect(await sources('(igc1)')).toEqual(['192.0.2.1', VIP]);
    expect(await sources('(igc1:0)')).toEqual(['192.0.2.1', '192.0.2.1']);
  });

  test('states outlive a block, until they are killed', async () => {
    await loadPf(pfConf());
    const stream = lab.spawnOn(
      'routed-client',
      `printf 'GET /stream HTTP/1.0\\r\\n\\r\\n' | openssl s_client -quiet -connect ${VIP}:6443`,
    );
    const flows = async () => {
      await gw('sleep 0.2');
      const before = stream.stdout;
      await gw('sleep 0.6');
      return stream.stdout !== before;
    };
    await stream.waitFor('198.51.100.50', 10);
    await loadPf('block return\n');
    expect(await api('routed-client')).toEqual({ error: 'refused' });
    expect(await flows()).toBe(true);
    await gw('pfctl -k 0.0.0.0/0 -k 192.0.2.72/30; pfctl -k 0.0.0.0/0 -k 192.0.2.71');
    expect(await flows()).toBe(false);
    expect(await gw('pfctl -ss')).toMatch(
      /\(192.0.2.70:6443\) <- 198.51.100.50:\d+ +ESTABLISHED:ESTABLISHED/,
    );
  });
});
