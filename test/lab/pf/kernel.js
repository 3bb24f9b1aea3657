// The process that plays pf in a gateway: it holds the rulesets and keeps nftables in step with them.
// README.md lists what is not modelled.
import { writeFileSync } from 'node:fs';
import { checkConfig } from '../relayd/config.js';
import { parseNetwork } from './addresses.js';
import { compile } from './compile.js';
import { readInterfaces } from './interfaces.js';
import { Nftables } from './nftables.js';
import { pfctl } from './pfctl.js';
import { Pf } from './rulesets.js';
import * as states from './states.js';
import { commandServer, KERNEL_SOCKET } from './wire.js';

const nftables = new Nftables();
const pf = new Pf({ readInterfaces, states });

/** Makes all that a command changed take effect in one step. */
const committing = (command) => (args, io) => {
  const saved = pf.save();
  try {
    return command(args, io);
  } finally {
    commit(saved);
  }
};

function commit(saved) {
  if (!pf.changed) return;
  pf.changed = false;
  try {
    nftables.load(compile(pf));
  } catch (error) {
    pf.restore(saved);
    throw error;
  }
}

function isLocal(address) {
  const { value } = parseNetwork(address);
  return pf.interfaces.some(({ addresses }) => addresses.some((own) => own.value === value));
}

const programs = {
  pfctl: committing((args, io) => pfctl(pf, args, io)),
  refresh: committing(() => pf.refresh()),
  // relayd's ioctls: a JSON list of [pfctl's arguments, stdin].
  batch: committing((_, io) =>
    Math.max(
      ...JSON.parse(io.stdin).map(
        ([args, stdin]) => pfctl(pf, args, { ...io, stdin, fromRelayd: true }) ?? 0,
      ),
    ),
  ),
  // Parsing here spares `relayd -n` the start of a Node process.
  relayd: (args, io) => checkConfig(args, { ...io, isLocal }),
};

nftables.load(compile(pf));
// A state that came from the peer knows nothing of the connection's sequence numbers.
writeFileSync('/proc/sys/net/netfilter/nf_conntrack_tcp_be_liberal', '1');
commandServer(programs).listen(KERNEL_SOCKET, () => console.log('ready'));
