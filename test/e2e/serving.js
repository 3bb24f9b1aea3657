// What the tests of a serving gateway share.
import { expect } from 'vitest';

export const API = '192.0.2.70';
export const INGRESS = '192.0.2.75';
export const NODES = ['ocp1', 'ocp2', 'ocp3'];
export const WORKER1 = { name: 'worker1', address: '192.0.2.81', role: 'worker' };
export const WORKER2 = { name: 'worker2', address: '192.0.2.82', role: 'worker' };

/** A pf.conf that passes nothing but SSH, neighbour discovery and routed-client's way to the LAN, not even on loopback. */
const BLOCK_ALL = `block all
pass in proto tcp to port 22
pass from 198.51.100.0/24 to 192.0.2.0/24
pass from 2001:db8:1::/64 to 2001:db8::/64
pass inet6 proto icmp6 icmp6-type { neighbrsol neighbradv }
`;

export async function blockAll(lab) {
  await lab.write('gw1', '/etc/pf.conf', BLOCK_ALL);
  await lab.sh('gw1', 'pfctl -f /etc/pf.conf');
}

/** Runs a command that must succeed, and returns all that it printed. */
export async function succeed(lab, ...args) {
  const { status, stdout, stderr } = await lab.run(...args);
  expect(status, stdout + stderr).toBe(0);
  return stdout + stderr;
}

/** Who answers some connections in a row: nodes' names, or errors. */
export async function answering(lab, client, address, port, count = 6) {
  const names = new Set();
  for (let made = 0; made < count; made++) {
    const { node, error } = await lab.get(client, address, port);
    names.add(node ?? error);
  }
  return [...names].sort();
}

export async function expectClosed(lab, client, address, port) {
  const { error } = await lab.get(client, address, port, { seconds: 1 });
  expect(error, `${client} to ${address} port ${port}`).toMatch(/refused|timeout/);
}

/** The members that pf sends a pool's connections to. */
export async function members(lab, pool) {
  return (await lab.sh('gw1', `pfctl -a relayd/${pool} -t ${pool} -T show`)).split(/\s+/).filter(Boolean);
}

export const addresses = async (lab, ...question) => (await lab.dig('lan-client', ...question)).answers;
