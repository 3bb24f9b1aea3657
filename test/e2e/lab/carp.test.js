import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { startLab, until } from '../../lab/harness.js';
import { API, APPS, installBalancer } from './by-hand.js';

let lab;
beforeEach(async () => (lab = await startLab({ pair: true })));
afterEach(() => lab.stop());

const onBoth = (action) => Promise.all(lab.gateways.map(action));
const states = () =>
  onBoth((gateway) => lab.sh(gateway, 'ifconfig carp | sed -n "s/.*status: //p" | sort -u | xargs')).then(
    (all) => all.map((text) => text.trim()).join(', '),
  );
const reach = (expected, seconds = 8) => until(async () => expect(await states()).toBe(expected), seconds);

test('the election', async () => {
  await onBoth((gateway, n) =>
    lab.sh(
      gateway,
      `ifconfig carp70 vhid 70 carpdev igc1 pass 0123456789012345678${n} advskew ${n * 100} ${API}/32
      ifconfig carp70 inet6 2001:db8::70/128`,
    ),
  );
  expect(await states()).toBe('backup, backup');
  for (const address of [API, '2001:db8::70']) {
    expect(await lab.on('gw2', `timeout 0.2 nc -l ${address} 99`)).toMatchObject({ status: 124 });
    expect(await lab.on('lan-client', `ping -c 1 -W 0.3 ${address}`)).toMatchObject({ status: 1 });
  }
  await reach('master, backup');
  const holder = (address) =>
    lab.sh(
      'operator',
      `ssh -o ConnectTimeout=8 -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null ${address} hostname`,
    );
  for (const address of [API, '2001:db8::70']) expect(await holder(address)).toBe('gw1.example.com\n');
  expect(await lab.sh('operator', `ip neighbour show ${API}`)).toContain('00:00:5e:00:01:46');

  await lab.sh('gw1', 'ifconfig -g carp carpdemote 50');
  await reach('backup, master', 1);
  for (const address of [API, '2001:db8::70']) expect(await holder(address)).toBe('gw2.example.com\n');
  await lab.sh('gw1', 'ifconfig -g carp -carpdemote 50');
  await sleep(2000);
  expect(await states()).toBe('backup, master');
  await lab.sh('gw1', 'sysctl net.inet.carp.preempt=1');
  await reach('master, backup', 3);

  for (const [fault, cure] of [
    ['ifconfig carp70 pass other', 'ifconfig carp70 pass 0123456789012345678'],
    ['ifconfig carp70 inet alias 192.0.2.77/32', 'ifconfig carp70 inet 192.0.2.77 delete'],
    ['echo block all | pfctl -f -; pfctl -F states', 'pfctl -f /etc/pf.conf'],
  ]) {
    await lab.sh('gw2', fault);
    await reach('master, master');
    await lab.sh('gw2', cure);
    await reach('master, backup');
    expect(await holder(API)).toBe('gw1.example.com\n');
  }

  await lab.sh('gw1', 'ifconfig carp70 down');
  await reach('invalid, master', 1);
});

test('connections survive a demotion and a killed master', async () => {
  await onBoth(async (gateway, n) => {
    await installBalancer(lab, gateway);
    await lab.write(gateway, '/etc/hostname.pfsync0', 'syncdev igc2\nup\n', 0o640);
    for (const id of [1, 70, 75]) {
      const text = `vhid ${id} carpdev igc1 pass secret advskew ${n * 100}\ninet 192.0.2.${id} 255.255.255.255\n`;
      await lab.write(gateway, `/etc/hostname.carp${id}`, text, 0o640);
    }
    await lab.reboot(gateway);
  });
  await reach('master, backup', 15);
  const settled = () =>
    until(async () =>
      expect(await onBoth((gateway) => lab.sh(gateway, 'ifconfig -g carp'))).toEqual(
        Array(2).fill('carp: carp demote count 0\n'),
      ),
    );
  await settled();
  expect(await lab.get('routed-client', API, 6443)).toMatchObject({ client: '198.51.100.50' });

  async function underLoad(action) {
    const clients = ['lan-client', 'routed-client'];
    // The two sides of a move are separate processes here, so on a busy machine a SYN may be sent twice.
    const start = (client) => lab.load(client, [`${API}:6443`, `${APPS}:80`], { stallMs: 2500 });
    const loads = await Promise.all(clients.map(start));
    await sleep(500);
    await action();
    return Promise.all(loads.map((load) => load.stop()));
  }

  const graceful = await underLoad(async () => {
    await lab.sh('gw1', 'ifconfig pfsync0 down; ifconfig pfsync0 up; ifconfig -g carp | grep "count 32"');
    await reach('backup, master');
    await reach('master, backup');
    for (let round = 0; round < 3; round++) {
      await lab.sh('gw1', 'ifconfig -g carp carpdemote 50');
      await reach('backup, master');
      await lab.sh('gw1', 'ifconfig -g carp -carpdemote 50');
      await reach('master, backup');
    }
  });
  for (const result of graceful) expect(result).toMatchObject({ failures: [], cut: 0 });

  const killed = await underLoad(async () => {
    await lab.powerOff('gw1');
    await sleep(5000);
    await lab.powerOn('gw1');
    await reach('master, backup', 15);
    await sleep(1000);
  });
  for (const result of killed) {
    expect(result.long.filter(({ cut }) => cut)).toEqual([]);
    expect(result.longestGapMs).toBeGreaterThan(2000);
    expect(result.longestGapMs).toBeLessThan(5000);
  }
});
