// Builds the lab inside the namespaces that launch.js made, and serves its starter until that goes away.
import { mkdirSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { Gateway } from '../gateway/gateway.js';
import { gatewayState } from '../gateway/state.js';
import * as layout from '../layout.js';
import { rpc } from '../rpc.js';
import { agents } from './agents.js';
import { command } from './commands.js';
import { delayOperator } from './delay.js';
import { exec, pick } from './exec.js';
import { buildNetwork, setLink } from './network.js';
import { operatorEnv, setUpOperator, trustHost } from './operator.js';
import { processes } from './processes.js';

process.env.PATH = '/usr/sbin:/usr/bin:/sbin:/bin';
process.umask(0o022);
// The terminal's signals are for the operator's command.
for (const signal of ['SIGINT', 'SIGQUIT']) process.on(signal, () => {});

const lab = { start };
const starter = connect(process.argv[2]).on('close', () => process.exit());
const callStarter = rpc(starter, lab);

async function start({ pair, env }) {
  await exec(['mount', '-t', 'tmpfs', '-o', 'mode=755', 'lab', '/run']);
  mkdirSync(layout.LAB);
  const hosts = layout.hosts(pair);
  const layouts = layout.gateways(pair);
  const gateways = {};
  const gateway = (name) => pick('gateway', gateways, name);
  const output = (...args) => callStarter('output', ...args).catch(() => {});

  Object.assign(lab, agents(hosts), processes(operatorEnv(pair, env), output), {
    command: (words) => command(lab, words),
    powerOn: (name) => gateway(name).powerOn(),
    powerOff: (name) => gateway(name).powerOff(),
    reboot: (name) => lab.powerOff(name).then(() => lab.powerOn(name)),
    console: (name) => gateway(name).console(),
    link: (name, fault) => setLink(gateway(name), fault),
    delay: (milliseconds) => delayOperator(hosts, milliseconds),
    cable: (name, port, place) => gateway(name).cable(port, pick('place', { in: true, out: false }, place)),
    fillDisk: (name, options) => gateway(name).disk.fill(options),
    freeDisk: (name) => gateway(name).disk.free(),
    uname: (name, identity) => void Object.assign(gateway(name).identity, identity),
    intercept: (name, ...args) => gateway(name).disk.intercept(...args),
    state: (name, options) => gatewayState(gateway(name), lab.capture, options),
  });

  const [operatorKey] = await Promise.all([setUpOperator(pair, layouts), buildNetwork(hosts)]);
  for (const name in layouts) gateways[name] = new Gateway(name, layouts[name], gateways, lab.command);
  await Promise.all([
    lab.startBackends(),
    ...Object.values(gateways).map(async (each) => {
      trustHost(each, await each.install(operatorKey));
      await each.powerOn();
    }),
  ]);
  createServer((socket) => rpc(socket, lab)).listen(`${layout.LAB}/control`);
}
