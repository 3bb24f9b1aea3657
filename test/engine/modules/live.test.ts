import { expect, test } from 'vitest';
import { interfaces } from '../../../src/openbsd/ifconfig.ts';
import { fileRules, loadedRules, loadedTables } from '../../../src/openbsd/pfctl.ts';
import { serviceEnabled, serviceRunning } from '../../../src/openbsd/rcctl.ts';
import { sysctlValue } from '../../../src/openbsd/sysctl.ts';
import { captured } from '../../openbsd/capture.ts';
import { exits, holds, hostWith, summaries, use } from './host.ts';

const [address, sysctl, service, pf] = ['address', 'sysctl', 'service', 'pf'].map(use);

test('an address is added only when it is missing, and removed only when it was ours', () => {
  const host = hostWith([[interfaces, captured('ifconfig-A.aliases')]]);
  const vip = (last) => ({ interface: 'vio1', address: `192.0.2.${last}` });
  expect(address.apply(vip(70), host)).toEqual([]);
  expect(address.apply(vip(7), host)[0].run).toContain(
    'ifconfig vio1 inet alias 192.0.2.7 netmask 255.255.255.255',
  );
  expect(address.remove(vip(70), host, { existed: false })[0].run).toContain(
    'ifconfig vio1 inet 192.0.2.70 -alias',
  );
  expect(address.remove(vip(70), host, { existed: true })).toEqual([]);
  expect(() => address.apply({ interface: 'vio1', address: '' }, host)).toThrow('must be an IP address');
});

test('a sysctl goes back to what it was, unless the owner has set it since', () => {
  const name = 'net.inet.ip.forwarding';
  const at = (value) => hostWith([[sysctlValue(name), exits(0, `${value}\n`)]]);
  expect(sysctl.apply({ name, value: 1 }, at(1))).toEqual([]);
  expect(summaries(sysctl.remove({ name, value: 1 }, at(1), '0'))).toEqual([`set ${name} from 1 to 0`]);
  expect(sysctl.remove({ name, value: 1 }, at(2), '0')).toEqual([]);
  expect(() => sysctl.apply({ name: 'net.nosuch', value: 1 }, hostWith())).toThrow('there is no sysctl');
});

const daemon = (enabled, running, earlier = []) =>
  hostWith(
    [
      [serviceEnabled('d'), exits(enabled ? 0 : 1)],
      [serviceRunning('d'), exits(running ? 0 : 1)],
    ],
    {
      earlier: earlier.map((action) => ({ service: { name: 'd', action } })),
    },
  );

test.each([
  [false, false, ['enable d', 'start d', 'wait for d']],
  [true, false, ['start d', 'wait for d']],
  [false, true, ['enable d']],
  [true, true, []],
])('a service, enabled %s and running %s', (enabled, running, expected) => {
  expect(summaries(service.apply({ name: 'd', after: 'x' }, daemon(enabled, running)))).toEqual(expected);
});

test.each([
  ['restart', [], ['restart d']],
  ['restart', ['stop'], []],
  ['reload', [], ['reload d']],
  ['reload', ['restart'], []],
])('a %s after %j', (action, earlier, expected) => {
  expect(summaries(service.handle({ name: 'd', action }, daemon(true, true, earlier), true))).toEqual(
    expected,
  );
});

test('a daemon that ran before we came runs on, even disabled', () => {
  const origin = { enabled: false, running: true };
  expect(summaries(service.remove({ name: 'd' }, daemon(true, true), origin))).toEqual(['disable d']);
  expect(service.handle({ name: 'd' }, daemon(true, true, ['disable']), true)[0].run).toContain(
    'rcctl -f restart d',
  );
});

test('pf.conf is loaded only for its hook, and not over edits that were never loaded', () => {
  const file = '/etc/pf.conf';
  const gateway = (loaded, written, more) =>
    hostWith(
      [
        holds(file, '# BEGIN ocpgw\nanchor "ocpgw"\n# END ocpgw\n'),
        [loadedRules(), exits(0, loaded)],
        [fileRules(file), exits(0, written)],
      ],
      more,
    );
  const hook = 'anchor "ocpgw" all\n';
  expect(pf.handle({ file }, gateway(`pass all\n${hook}`, `block drop all\n${hook}`), false)).toEqual([]);
  expect(summaries(pf.handle({ file }, gateway('pass all\n', `pass all\n${hook}`), false))).toEqual([
    `load ${file}`,
  ]);
  const load = (more) => pf.handle({ file }, gateway('pass all\n', 'block drop all\n', more), true)[0];
  expect(load().vet).toThrow(/only in the file: block drop all/);
  expect(load({ forcePf: true })).toMatchObject({ summary: `load ${file}`, vet: undefined });
});

test('an anchor has drifted when a table that its rules use is gone, and not for one that pf dropped as unused', () => {
  const [file, anchor] = ['/etc/ocpgw/pf.conf', 'ocpgw'];
  const rule = 'block drop in from <used> to any\n';
  const changes = (tables) =>
    pf.handle(
      { file, anchor },
      hostWith([
        holds(file, rule),
        [loadedRules(anchor), exits(0, rule)],
        [loadedTables(anchor), exits(0, tables)],
        [
          fileRules(file, anchor),
          exits(0, `table <used> const { 192.0.2.9 }\ntable <spare> const { 192.0.2.8 }\n${rule}`),
        ],
      ]),
      false,
    );
  expect([changes('used@ocpgw\n').length, changes('').length]).toEqual([0, 1]);
});
