// A long cable between the operator and the LAN. Not every kernel has netem, so VDE's wirefilter holds each frame.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { LAB } from '../layout.js';
import { until } from '../until.js';
import { exec, inNetwork, ip } from './exec.js';

const HUB = `${LAB}/delay`;

// wirefilter ends with its standard input, which stays open for as long as the lab.
const start = (command, ...args) =>
  spawn(command, args, { stdio: ['pipe', 'ignore', 'ignore'], detached: true });

export async function delayOperator(hosts, roundTrip) {
  await ip([
    'tuntap add near mode tap',
    'tuntap add far mode tap',
    'link add desk up type bridge mcast_snooping 0',
    `link set h${Object.keys(hosts).indexOf('operator')}-lan master desk`,
    'link set near up master desk',
    'link set far up master lan',
  ]);
  start('vde_switch', '--hub', '--tap', 'near', '--sock', HUB);
  await until(() => existsSync(`${HUB}/ctl`));
  start('wirefilter', '-v', `${HUB}:tap://far`, '-d', String(roundTrip / 2));
  await until(() => exec(inNetwork('operator', 'ping', '-c1', '-W1', '192.0.2.50')));
}
