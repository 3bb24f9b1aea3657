import { expect, test } from 'vitest';
import { openConnections } from '../../src/features/pf/connections.ts';
import { relaydHosts, relaydSummary } from '../../src/features/relayd/relayctl.ts';
import { Refusal } from '../../src/lib/errors.ts';
import { systemFiles } from '../../src/openbsd/config/sources.ts';
import { carpDemotion, interfaces } from '../../src/openbsd/ifconfig.ts';
import { answering, unasked } from '../../src/openbsd/neighbours.ts';
import { running, startedByHand } from '../../src/openbsd/processes.ts';
import { serviceEnabled, serviceRunning } from '../../src/openbsd/rcctl.ts';
import { sysctlValue } from '../../src/openbsd/sysctl.ts';
import { printed } from './capture.ts';

test.each([
  ['ifconfig -A', interfaces, 1],
  ['ifconfig -g', carpDemotion, 1],
  ['arp', answering(['192.0.2.70']), 1],
  ['ndp', unasked(['2001:db8::70']), 1],
  ['pgrep', running('relayd'), 3],
  ['pgrep, for a daemon started by hand', startedByHand('relayd'), 3],
  ['rcctl get', serviceEnabled('relayd'), 126],
  ['rcctl check', serviceRunning('relayd'), 126],
  ['pfctl -ss', openConnections(['192.0.2.71']), 1],
  ['relayctl show summary', relaydSummary, 1],
  ['relayctl show hosts', relaydHosts, 1],
  ['sysctl, which exits 0', sysctlValue('net.inet.ip.forwarding'), 0],
  ['reading the configuration', systemFiles, 12],
])('a failure of %s is a refusal that quotes it, and not an empty answer', (_, fact, status) => {
  const parse = () => fact.parse(printed('', status, 'Cannot allocate memory\n'));
  expect(parse).toThrow(Refusal);
  expect(parse).toThrow('Cannot allocate memory');
});
