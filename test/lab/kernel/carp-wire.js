// Carries advertisements as IP protocol 112, through one raw socket on each parent interface.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { CHECKOUT } from '../layout.js';
import { inNetwork } from '../supervisor/exec.js';
import { decode, encode, gratuitousArp } from './carp-packet.js';

const GROUP = '224.0.0.18';

export class CarpWire {
  #sockets = new Map();

  constructor(kernel) {
    this.kernel = kernel;
  }

  follow() {
    if (this.kernel.halted) return;
    const parents = new Set(this.kernel.carps().flatMap(({ link }) => link.parent ?? []));
    for (const parent of parents) if (!this.#sockets.has(parent)) this.#open(parent);
    for (const parent of this.#sockets.keys()) if (!parents.has(parent)) this.#close(parent);
  }

  #open(parent) {
    const script = `${CHECKOUT}/test/lab/kernel/carp-socket.pl`;
    const [command, ...args] = inNetwork(this.kernel.gateway.name, 'perl', script, parent.name, GROUP);
    const child = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'], detached: true });
    child.stdin.on('error', () => {});
    createInterface({ input: child.stdout }).on('line', (hex) => {
      if (this.kernel.halted) return;
      const fields = decode(Buffer.from(hex, 'hex'));
      for (const carp of this.kernel.carps())
        if (carp.link.parent === parent && carp.vhid === fields.vhid) carp.hear(fields);
    });
    this.#sockets.set(parent, child);
  }

  #close(parent) {
    this.#sockets.get(parent).stdin.end();
    this.#sockets.delete(parent);
  }

  /** What is sent in one turn of the event loop goes out together. */
  #write(parent, to, bytes) {
    const stdin = this.#sockets.get(parent)?.stdin;
    if (!stdin) return;
    stdin.cork();
    stdin.write(`${to} ${bytes.toString('hex')}\n`);
    setImmediate(() => stdin.uncork());
  }

  send(parent, peer, fields) {
    this.#write(parent, peer ?? GROUP, encode(fields));
  }

  announce({ parent, lladdr, addresses }) {
    for (const { address, family } of addresses)
      if (family === 'inet') this.#write(parent, 'frame', gratuitousArp(lladdr, address));
  }

  /** OpenBSD announces any new address, which tells the neighbours when it has left a carp interface. */
  announceAlias(link, address) {
    const borrowed = this.#sockets.has(link);
    if (!borrowed) this.#open(link);
    this.#write(link, 'frame', gratuitousArp(link.lladdr, address));
    if (!borrowed) this.#close(link);
  }

  close() {
    for (const parent of this.#sockets.keys()) this.#close(parent);
  }
}
