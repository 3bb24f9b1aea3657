import { expect, test } from 'vitest';
import { relaydHosts, relaydSummary } from '../../src/features/relayd/relayctl.ts';
import { captured } from '../openbsd/capture.ts';

test('nests hosts in tables and tables in redirects', () => {
  const services = relaydSummary.parse(captured('relayctl-show-summary.one-node-dead'));
  expect(services.map(({ name }) => name)).toEqual([
    'ocp-router-ready',
    'ocp-api',
    'ocp-mcs',
    'ocp-http',
    'ocp-https',
  ]);
  expect(services[1]).toMatchObject({
    type: 'redirect',
    status: 'active',
    tables: [
      {
        name: 'api',
        port: 6443,
        status: 'active',
        hosts: [{ status: 'up' }, { status: 'up' }, { status: 'down' }],
      },
    ],
  });
  expect(services[3].tables[0].hosts[1]).toEqual({
    id: 11,
    address: '192.0.2.72',
    parent: 2,
    status: 'up',
    availability: 100,
  });
});

test('says why a host is down', () => {
  const [table] = relaydHosts.parse(captured('relayctl-show-hosts.script-one-down'));
  expect(table.hosts.map(({ error }) => error)).toEqual([undefined, 'script failed', undefined]);
});

test('tells a stopped relayd from one that has just started', () => {
  expect(relaydSummary.parse(captured('relayctl.stopped'))).toBeUndefined();
  expect(relaydHosts.parse(captured('relayctl.never-started'))).toBeUndefined();
  expect(relaydSummary.parse(captured('relayctl-show-summary.just-started'))).toEqual([]);
});
