// relayd's work: daemon.js CONTROL-FD DIRECTORY [relayd's flags]. bin/relayd is its parent, and holds its stdin.
// ../pf/README.md lists what is not modelled.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { callKernel, commandServer } from '../pf/wire.js';
import { emptyConfig, parseFlags, readConfig } from './config.js';
import { availability, Health } from './health.js';
import { dropPrivilege } from './privilege.js';
import * as redirects from './redirects.js';
import { relayctl } from './relayctl.js';

// relayd answers relayctl for a moment before it has its configuration.
const STARTUP_MS = 150;
// Long enough for rcctl to report success.
const DOOMED_MS = 700;

const [control, cwd, ...args] = process.argv.slice(2);

function log(message) {
  console.error(`${new Date().toISOString()} relayd[${process.ppid}]: ${message}`);
}

class Daemon {
  config = emptyConfig();
  health = new Health([], {});
  #stopRelays = [];
  #timer;
  #stopping = false;
  /** Changes to pf, and to the configuration, happen in order. */
  #queue = Promise.resolve();

  async start() {
    const [{ stdout }] = await Promise.all([callKernel('batch', [], '[[["-si"]]]'), sleep(STARTUP_MS)]);
    if (!stdout.startsWith('Status: Enabled')) {
      await sleep(DOOMED_MS);
      throw new Error('pfe: pf is disabled');
    }
    log('startup');
    this.reload();
    await this.#queue;
    this.poll();
  }

  /** A bad file is applied as far as it parses, and nothing is probed before the next round. */
  reload() {
    this.#queue = this.#queue.then(() => this.#configure());
  }

  async #configure() {
    this.health.abort();
    for (const stop of this.#stopRelays) stop();
    process.seteuid(0);
    const config = readConfig(parseFlags(args), { cwd, warn: log, isLocal: () => true });
    const relays = config.relays.filter(({ disabled }) => !disabled);
    const { startRelay } = relays.length > 0 ? await import('./relay.js') : {};
    this.#stopRelays = relays.map((relay) => startRelay(relay));
    await nextTurn();
    dropPrivilege();
    await this.#tellPf(config.redirects.flatMap(redirects.create));
    this.config = config;
    this.health = new Health(config.tables, {
      onLoss: () => this.sync(),
      onChange: (host, before) => {
        if (!config.logChanges) return;
        log(
          `host ${host.name} (${host.error ?? 'ok'}), state ${before} -> ${host.state}, availability ${availability(host)}`,
        );
      },
    });
  }

  /** pf learns of hosts that came up only here, at the start of the next round. */
  poll() {
    clearTimeout(this.#timer);
    this.sync();
    this.health.launchRound();
    this.#timer = setTimeout(() => this.poll(), this.config.interval * 1000);
  }

  sync() {
    if (this.#stopping) return;
    const changes = this.config.redirects.map(redirects.sync);
    this.#queue = this.#queue.then(async () => {
      await this.#tellPf(changes.flatMap(({ commands }) => commands));
      for (const { settle } of changes) settle();
    });
  }

  async #tellPf(commands) {
    if (commands.length === 0) return;
    const { status, stderr } = await callKernel('batch', [], JSON.stringify(commands));
    if (status !== 0) log(stderr.trim());
  }

  async stop(status = 0) {
    if (this.#stopping) return;
    this.#stopping = true;
    await this.#queue.catch(() => {});
    await this.#tellPf(this.config.redirects.flatMap(redirects.remove));
    process.exit(status);
  }
}

const daemon = new Daemon();
process.title = 'relayd: pfe';
process.stderr.on('error', () => {}); // A full disk only loses the log.
process.on('uncaughtException', (error) => {
  log(`fatal: ${error.message}`);
  void daemon.stop(1);
});
for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => daemon.stop());
process.stdin.on('data', () => daemon.reload()).on('end', () => daemon.stop());
commandServer({ relayctl: (words, io) => relayctl(daemon, words, io) }).listen({ fd: Number(control) });
void daemon.start();
