import { expect, test } from 'vitest';
import { interfaces } from '../../../src/openbsd/ifconfig.ts';
import { captured } from '../../openbsd/capture.ts';
import { holds, hostWith, summaries, use } from './host.ts';

const [carp, pfsync] = ['carp', 'pfsync'].map(use);
const shown = (role) =>
  captured(role === 'single' ? 'ifconfig-A.aliases' : `ifconfig-A.carp-${role}`, 'ifconfig -A');

function gateway(role, peerRole, pass = 'old') {
  const peer = peerRole && { standby: role === 'backup', interfaces: interfaces.parse(shown(peerRole)) };
  const facts = [[interfaces, shown(role)], holds('/etc/hostname.carp70', 'vhid 70 pass old\n')];
  return hostWith(facts, { peer, secrets: { password: pass } });
}

const vip = (more) => ({
  name: 'carp70',
  device: 'vio1',
  vhid: 70,
  advskew: 0,
  pass: '<secret:password>',
  address: '192.0.2.70',
  ...more,
});

test('an interface that is right is left alone', () => {
  expect(carp.apply(vip(), gateway('master', 'backup'))).toEqual([]);
});

test('a new password: backup down, master, backup, backup up', () => {
  expect(summaries(carp.apply(vip(), gateway('master', 'backup', 'new')))).toEqual([
    'set the password of carp70',
  ]);
  expect(summaries(carp.apply(vip({ advskew: 100 }), gateway('backup', 'master', 'new')))).toEqual([
    'first: take carp70 down for now',
    'last: set the password of carp70',
    'last: bring carp70 up',
  ]);
});

test('a new address keeps the backup down until the end, and is refused on one gateway alone', () => {
  const moved = vip({ address: '192.0.2.77' });
  expect(carp.apply(moved, gateway('backup', 'master')).map(({ stage }) => stage)).toEqual([
    'first',
    undefined,
    'last',
  ]);
  expect(() => carp.apply(moved, gateway('master'))).toThrow('two masters');
});

test('an alias that is serving moves to its carp interface at once, as master', () => {
  const host = gateway('single', 'single');
  const [, up] = carp.apply(vip(), host);
  expect(up).toMatchObject({ stage: undefined, run: expect.stringContaining('state master') });
});

test('the backup is demoted while a live master starts pfsync', () => {
  expect(summaries(pfsync.apply({ device: 'vio2' }, gateway('backup', 'master')))).toEqual([]);
  expect(summaries(pfsync.apply({ device: 'vio0' }, gateway('backup', 'master')))).toEqual([
    'first: stay backup while the peer starts pfsync',
    'last: stand for election again',
    'sync states over vio0',
  ]);
});
