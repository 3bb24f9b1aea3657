// What the tests of a router in use share.
import { expect, onTestFinished } from 'vitest';
import { startLab, until } from '../lab/harness.js';

export const [API, APPS] = ['192.0.2.70', '192.0.2.75'];
export const UNBOUND = '/var/unbound/etc/unbound.conf';
export const OWN_DNS = '/var/unbound/etc/lan.conf';

export async function freshLab() {
  const lab = await startLab();
  onTestFinished(() => lab.stop());
  return lab;
}

export const includeOwnDns = (lab) => lab.edit('gw1', UNBOUND, (text) => `${text}include: "${OWN_DNS}"`);

export async function succeed(lab, ...args) {
  const { status, stdout, stderr } = await lab.run(...args);
  expect(status, stdout + stderr).toBe(0);
  return stdout + stderr;
}

export const answers = (lab, client, address, port, node) =>
  until(async () => expect((await lab.get(client, address, port)).node).toMatch(node));

export const resolves = async (lab, name, address) =>
  expect((await lab.dig('lan-client', name)).answers).toEqual([address]);

export async function expectCluster(lab, clients = ['lan-client', 'routed-client']) {
  for (const client of clients) {
    await answers(lab, client, API, 6443, /^ocp/);
    await answers(lab, client, APPS, 443, /^ocp/);
  }
  await resolves(lab, 'api.ocp.example.com', API);
  await resolves(lab, 'console.apps.ocp.example.com', APPS);
}

export const OWN_REDIRECT = `table <shop> { 192.0.2.81 }
redirect "shop" {
	listen on 198.51.100.1 port 8080
	forward to <shop> port 30080 check tcp
}
`;
