// For tests: pfctl on a pf that has made-up interfaces, no states and no packets.
import { parseNetwork } from './addresses.js';
import { pfctl } from './pfctl.js';
import { Pf } from './rulesets.js';
import { capture } from './wire.js';

const device = (name, groups, prefix, ...addresses) => ({
  name,
  device: name,
  groups,
  addresses: addresses.map((address) => ({ ...parseNetwork(address), prefix })),
});

/** Returns `run(arguments, { cwd, stdin, fromRelayd })`. */
export function fakePf() {
  const pf = new Pf({
    readInterfaces: () => [
      device('lo0', ['lo'], 8, '127.0.0.1'),
      device('igc0', ['egress'], 24, '203.0.113.2'),
      device('igc1', [], 24, '192.0.2.1', '192.0.2.70'),
    ],
    states: { list: () => [] },
  });
  return (args, options = {}) =>
    capture((io) => pfctl(pf, Array.isArray(args) ? args : args.split(' '), { ...io, ...options }), options);
}
