// pfsync(4), played by conntrackd on UDP port 3780 of the sync link.
import { spawn } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { bare } from '../layout.js';
import { exec, inNetwork } from '../supervisor/exec.js';
import { until } from '../until.js';

const BULK_DEMOTION = 32;
const BULK_TRIES = 12;
const BULK_TRY_MS = 2000;

function configuration({ folder, layout }, peer, device, address) {
  // A gateway's own connections are of no use to its peer.
  const ports = [layout, peer?.layout].flatMap((each) => Object.values(each?.ports ?? {}));
  const own = ['127.0.0.1', '::1', ...ports.flatMap(({ addresses }) => addresses.map(bare))];
  return `Sync {
Mode NOTRACK {
DisableInternalCache on
DisableExternalCache on
StartupResync on
}
Multicast {
IPv4_address 224.0.0.240
Group 3780
IPv4_interface ${address}
Interface ${device}
RcvSocketBuffer 4000000
Checksum on
}
}
General {
Systemd off
LockFile ${folder}/conntrackd.lock
UNIX {
Path ${folder}/conntrackd.socket
}
NetlinkBufferSize 4000000
Filter From Userspace {
Address Ignore {
${own.map((each) => `${each.includes(':') ? 'IPv6' : 'IPv4'}_address ${each}`).join('\n')}
}
}
}
`;
}

export class Pfsync {
  device;
  peer;
  maxupd = 128;
  defer = false;
  running = false;
  #inBulk = false;
  #timer;
  #daemon;

  constructor(link) {
    this.link = link;
    this.gateway = link.kernel.gateway;
  }

  get settings() {
    const { device, peer, maxupd, defer } = this;
    return { syncdev: device?.name, peer, maxupd, defer };
  }

  get #linked() {
    return this.running && this.device.up && this.device.hasCarrier;
  }

  get demotion() {
    return (this.#inBulk ? BULK_DEMOTION : 0) + (this.running && !this.#linked ? 1 : 0);
  }

  get #conntrackd() {
    return inNetwork(this.gateway.name, 'conntrackd', '-C', `${this.gateway.folder}/conntrackd.conf`);
  }

  async follow() {
    if (!this.link.up) return this.halt();
    if (this.running) return;
    this.running = true;
    const { folder } = this.gateway;
    const { address } = this.device.addresses.find(({ family }) => family === 'inet');
    writeFileSync(
      `${folder}/conntrackd.conf`,
      configuration(this.gateway, this.gateway.peer(), this.device.name, address),
    );
    rmSync(`${folder}/conntrackd.lock`, { force: true });
    const [command, ...args] = this.#conntrackd;
    this.#daemon = spawn(command, args, { stdio: 'ignore', detached: true });
    this.#daemon.on('error', (error) => console.error(`lab: ${error.message}`));
    // OpenBSD sends a state again with its next packet; conntrackd must be told to send what it missed.
    await until(() => !this.running || exec([...this.#conntrackd, '-B']), 10, 10);
    if (!this.running) return;
    this.#inBulk = true;
    for (const carp of this.link.kernel.carps()) carp.advertise();
    this.#awaitBulk(BULK_TRIES);
  }

  /** The transfer ends once the peer can answer, or after the last try. */
  #awaitBulk(tries) {
    const daemon = this.#daemon;
    this.#timer = setTimeout(async () => {
      const theirs = this.gateway.peer()?.kernel?.interfaces.get('pfsync0')?.pfsync;
      const answered = this.#linked && theirs && theirs.#linked && (await this.#resync());
      if (daemon !== this.#daemon) return;
      if (answered || tries === 1) this.#inBulk = false;
      else this.#awaitBulk(tries - 1);
    }, BULK_TRY_MS);
  }

  /** Asks the peer for its states, and tells whether any packet of its has got through pf. */
  async #resync() {
    try {
      await exec([...this.#conntrackd, '-n']);
      return /[1-9]\d* Pckts recv/.test(await exec([...this.#conntrackd, '-s', 'link']));
    } catch {
      return false; // The daemon was stopped meanwhile.
    }
  }

  halt() {
    clearTimeout(this.#timer);
    this.#daemon?.kill('SIGKILL');
    this.#daemon = undefined;
    this.running = this.#inBulk = false;
  }
}
