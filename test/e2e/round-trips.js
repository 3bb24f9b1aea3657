// With nothing to do, apply opens a channel, starts a shell, and sends it every question at once.
import { expect } from 'vitest';
import { operator } from '../ssh/operator.js';

/** Runs on the operator's host. A bare login shows how many of the trips are the login's. */
async function countTrips({ connect, slowLink }, addresses) {
  const { writeFile } = process.getBuiltinModule('node:fs/promises');
  const { execFile } = process.getBuiltinModule('node:child_process');
  const { promisify } = process.getBuiltinModule('node:util');
  async function slowed() {
    const links = await Promise.all(addresses.map((address) => slowLink(address)));
    const entry = (host, n) =>
      `Host ${host}\nHostName 127.0.0.1\nPort ${links[n].port}\nHostKeyAlias ${host}\n`;
    await writeFile(`${process.env.HOME}/.ssh/config`, addresses.map(entry).join(''));
    return links;
  }

  const logins = await slowed();
  const logIn = async (host, n) => {
    const connection = await connect({ host, user: 'admin' });
    const { trips } = logins[n];
    connection.close();
    return trips;
  };
  const before = await Promise.all(addresses.map(logIn));
  const links = await slowed();
  const { stdout } = await promisify(execFile)('ocpgw-provision', ['apply']);
  return { stdout, trips: links.map(({ trips }, n) => trips - before[n]) };
}

export async function expectThreeTrips(lab, addresses = ['192.0.2.1']) {
  const act = await operator(lab);
  const { stdout, trips } = await act(countTrips, addresses);
  expect(stdout).toContain('Nothing to do.');
  expect(trips).toEqual(addresses.map(() => 3));
}
