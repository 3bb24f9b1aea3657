// One gateway: a disk that lasts, and a kernel, a network stack and processes that a reboot loses.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { Kernel } from '../kernel/kernel.js';
import { serveCalls } from '../kernel/calls.js';
import { CHECKOUT, LAB } from '../layout.js';
import { inNetwork, ip, pick } from '../supervisor/exec.js';
import { Disk } from './disk.js';
import { serveSyslog } from './syslog.js';

export class Gateway {
  identity = { sysname: 'OpenBSD', release: '7.7' };
  unplugged = new Set();
  #init;
  #switching = Promise.resolve();

  constructor(name, layout, all, labCommand) {
    Object.assign(this, { name, layout, labCommand, folder: `${LAB}/gateways/${name}` });
    this.peer = () => Object.values(all).find((other) => other !== this);
    this.disk = new Disk(this);
  }

  /** Returns the host key. */
  async install(operatorKey) {
    const hostKey = await this.disk.install(operatorKey);
    serveSyslog(this.disk.root);
    serveCalls(`${this.disk.root}/lab-node/kernel`, this);
    return hostKey;
  }

  get #cabled() {
    return Object.entries(this.layout.ports).filter(([, { segment }]) => segment);
  }

  hasCarrier = (port) => Boolean(this.layout.ports[port].segment) && !this.unplugged.has(port);
  console = () => readFileSync(`${this.folder}/console`, 'utf8');

  async cable(port, plugged) {
    pick('cable', Object.fromEntries(this.#cabled), port);
    this.unplugged[plugged ? 'delete' : 'add'](port);
    if (!this.kernel) return;
    await ip([`link set ${this.name}-${port} ${plugged ? 'up' : 'down'}`]);
    await this.kernel.settle();
  }

  #inTurn(step) {
    const done = this.#switching.then(step);
    this.#switching = done.catch(() => {});
    return done;
  }

  /** Resolves when /etc/rc has finished, or the power has gone again. */
  async powerOn() {
    const { booted } = await this.#inTurn(() => this.#start());
    await booted;
  }

  async #start() {
    if (this.kernel) return {};
    await ip([`netns add ${this.name}`]);
    const kernel = new Kernel(this);
    await kernel.tune();
    await ip(
      Object.entries(this.layout.ports).map(([port, { segment, mac }]) => {
        const socket = `${segment ? `master ${segment}` : ''} ${this.hasCarrier(port) ? 'up' : ''}`;
        return `link add ${this.name}-${port} ${socket} type veth peer ${port} address ${mac} netns ${this.name}`;
      }),
    );
    this.kernel = kernel;

    const log = openSync(`${this.folder}/console`, 'w');
    const unshare = 'unshare --mount --uts --ipc --pid --fork --kill-child'.split(' ');
    const [command, ...args] = inNetwork(
      this.name,
      ...unshare,
      `${CHECKOUT}/test/lab/gateway/boot`,
      this.folder,
    );
    this.#init = spawn(command, args, { stdio: ['ignore', log, log, 'pipe'], detached: true });
    closeSync(log);
    const reports = createInterface({ input: this.#init.stdio[3] })[Symbol.asyncIterator]();
    const { value: pid } = await reports.next();
    if (!pid) throw new Error(`${this.name} did not boot:\n${this.console()}`);
    this.pid = Number(pid);
    writeFileSync(`${this.folder}/pid`, `${pid}\n`);
    return { booted: reports.next() };
  }

  powerOff() {
    return this.#inTurn(async () => {
      if (!this.kernel) return;
      const ports = Object.keys(this.layout.ports).map((port) => `${this.name}-${port}`);
      // The cables go first: a machine that loses power closes no connection.
      await ip(ports.map((port) => `link set ${port} nomaster group ${this.pid}`));
      this.kernel.halt();
      this.kernel = undefined;
      rmSync(`${this.folder}/pid`);
      process.kill(this.pid, 'SIGKILL');
      await once(this.#init, 'exit');
      await ip([`link delete group ${this.pid}`, `netns delete ${this.name}`]);
    });
  }
}
