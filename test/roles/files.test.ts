import { describe, expect, test } from 'vitest';
import { compact, dualStack, everything, fleet, pair } from '../inventory/topology/inventories.ts';
import { render } from './render.ts';

const POOLS = '/etc/ocpgw/relayd.conf';
const matching = (text, pattern) =>
  text.split('\n').flatMap((line) => (pattern.test(line) ? line.trim() : []));

test('every file of ours says so, and none holds a secret', () => {
  for (const inventory of [everything(), pair(), fleet(10, 100)]) {
    for (const { params } of render(inventory).tasks.filter(({ module }) => module === 'file')) {
      expect(params.content).toMatch(
        /^(#!.*\n)?# Written by ocpgw-provision; edits are overwritten\.\n|^<secret:tls-shop-\w+>$/,
      );
    }
  }
});

describe('interfaces', () => {
  test('aliases are spelt as netstart reads them, in the file that it reads', () => {
    const path = '/etc/hostname.00:00:5e:00:53:01';
    const text = render(compact(dualStack), { network: { igc1: path } }).text(path);
    expect(matching(text, /70/)).toEqual([
      'inet alias 192.0.2.70 255.255.255.255',
      'inet6 alias 2001:db8::70 128',
    ]);
  });

  test('sysctls follow the families and the pair, which has no aliases', () => {
    const sysctls = (inventory) => render(inventory).text('/etc/sysctl.conf');
    expect(sysctls(compact(dualStack))).toBe('net.inet.ip.forwarding=1\nnet.inet6.ip6.forwarding=1\n');
    expect(sysctls(pair())).toBe('net.inet.ip.forwarding=1\nnet.inet.carp.preempt=1\n');
    expect(sysctls(compact({ loadBalancer: false }))).toBeUndefined();
    expect(render(pair()).text('/etc/hostname.igc1')).toBeUndefined();
  });

  test('an adopted file is taken over by the role that must load it again', () => {
    const readers = ['interfaces', 'pf', 'relayd', 'unbound'];
    const adopted = readers.map((reader, index) => ({ path: `/etc/included.${index}`, reader, lines: [2] }));
    const { tasks } = render(compact(), { adopted });
    expect(tasks.filter(({ module }) => module === 'comment').map(({ notify }) => notify)).toEqual([
      [],
      ['Load pf.conf'],
      ['Restart relayd'],
      ['Restart unbound'],
    ]);
  });
});

describe('relayd', () => {
  test('every parent is the checked host of the same address', () => {
    const hosts = matching(render(everything()).text(POOLS), /retry/).map((line) => line.split(' '));
    const children = hosts.filter((words) => words[1] === 'parent');
    expect(children).toHaveLength(21);
    for (const [address, , id] of children) expect(hosts[id - 1]).toEqual([address, 'retry', '2']);
  });

  test.each([
    [10, 'retry 1', 'timeout 2000'],
    [20, 'retry 0', 'timeout 2000'],
    [2, 'retry 2', 'timeout 1600'],
  ])("the owner's interval of %i s stands, with %s and %s", (interval, retry, timeout) => {
    const text = render(compact(), { relayd: { interval, services: [] } }).text(POOLS);
    expect(text).not.toMatch(/^(interval|timeout|log) /m);
    expect(new Set(text.match(/retry \d+|(?<!session )timeout \d+/g))).toEqual(new Set([retry, timeout]));
  });

  test('a restart warns only of what the hold does not cover', () => {
    expect(render(compact()).task('Restart relayd').warn).toBeUndefined();
    expect(render(everything(), { relayd: { services: ['www'] } }).task('Restart relayd').warn).toBe(
      'restarting relayd interrupts www, shop-tcp',
    );
  });

  test('many checks get a login class with enough open files', () => {
    expect(render(compact()).text('/etc/login.conf.d/relayd')).toBeUndefined();
    expect(render(fleet(20, 100)).text('/etc/login.conf.d/relayd')).toContain(':openfiles-max=3072:');
  });
});

test('bgpd accepts only the configured prefixes, and announces nothing', () => {
  expect(matching(render(everything()).text('/etc/ocpgw/bgpd.conf'), /quick/)).toEqual([
    'deny quick to group "ocp-bgp"',
    'allow quick from group "ocp-bgp" prefix 203.0.113.0/24 or-longer',
    'deny quick from group "ocp-bgp"',
  ]);
});
