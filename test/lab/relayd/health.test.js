import { readFileSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { beforeEach, expect, test, vi } from 'vitest';
import { capturedCommands } from '../pf/captures.js';
import { fakePf } from '../pf/fake-pf.js';
import { capture } from '../pf/wire.js';
import { checkConnection } from './checks.js';
import { readConfig } from './config.js';
import { Health } from './health.js';
import * as redirects from './redirects.js';
import { relayctl } from './relayctl.js';

vi.mock('./checks.js');

// The configuration that the captures were made with.
const [recommended] = JSON.parse(
  readFileSync(new URL('../../fixtures/cases/relayd-cases.json', import.meta.url), 'utf8'),
);
const tags = ['API', 'API', 'APPS', 'APPS'].values();
const CONFIG = recommended.config.replaceAll('ocp_lb', () => `OCPGW_${tags.next().value}`);

let daemon, pfctl, failing;

beforeEach(() => {
  pfctl = fakePf();
  failing = () => undefined;
  checkConnection.mockImplementation(async (table, host) => {
    const error = failing(table, host);
    return { state: error ? 'down' : 'up', error };
  });
  const tellPf = (commands) => {
    for (const [args, stdin] of commands) expect(pfctl(args, { stdin, fromRelayd: true }).stderr).toBe('');
  };
  const config = readConfig({ f: '-', D: [] }, { stdin: CONFIG, warn: expect.fail });
  const sync = () => {
    for (const { commands, settle } of config.redirects.map(redirects.sync)) {
      tellPf(commands);
      settle();
    }
  };
  tellPf(config.redirects.flatMap(redirects.create));
  daemon = { config, sync, health: new Health(config.tables, { onLoss: sync, onChange() {} }) };
});

async function rounds(count) {
  for (let i = 0; i < count; i++) {
    daemon.sync();
    daemon.health.launchRound();
    await nextTurn();
  }
}

function replay(name, commands = capturedCommands(name)) {
  for (const { command, ...result } of commands) {
    const [program, ...args] = command.replaceAll("'", '').split(' ');
    expect(program === 'pfctl' ? pfctl(args) : capture((io) => relayctl(daemon, args, io)), command).toEqual(
      result,
    );
  }
}

const members = (name) => pfctl(`-a relayd/${name} -t ${name} -T show`).stdout.match(/\d+$/gm) ?? [];
const routerDown = ({ port }, { name }) => port === 1936 && name === '192.0.2.72' && 'http code mismatch';

test('hosts are up a round before their redirects are', async () => {
  await rounds(1);
  const [, { stdout }] = capturedCommands('relayctl-show-summary.just-started');
  expect(capture((io) => relayctl(daemon, ['show', 'summary'], io)).stdout).toBe(stdout);
  expect(members('ocp-api')).toEqual([]);
  await rounds(20);
  for (const name of ['summary.all-up', 'hosts.all-up', 'redirects.active']) replay(`relayctl-show-${name}`);
  replay('pfctl-relayd-anchors.all-up');
});

test('a host and its children go down after their retries, and leave pf at once', async () => {
  await rounds(8);
  failing = routerDown;
  await rounds(2);
  expect(members('ocp-https')).toEqual(['71', '72', '73']);
  await rounds(1);
  expect(members('ocp-https')).toEqual(['71', '73']);
  replay('relayctl-show-hosts.one-router-down');
  replay('relayctl-show-summary.one-router-down');
});

test('the first failure counts, and a pool with no host has no rule', async () => {
  failing = ({ port }) => port === 6443 && 'tcp connect failed';
  await rounds(2);
  expect(daemon.config.tables[1].hosts.map(({ state }) => state)).toEqual(['down', 'down', 'down']);
  expect(pfctl('-a relayd/ocp-api -sr').stdout).toBe('');
});

test('disables and enables a host', async () => {
  await rounds(8);
  failing = routerDown;
  await rounds(3);
  failing = () => undefined;
  await rounds(2);
  replay('relayctl-host-disable');
  expect(members('ocp-api')).toEqual(['71', '72']);
});
