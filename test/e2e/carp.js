// Who is master, for the tests of a pair.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { until } from '../lab/harness.js';

/** For each carp address, the gateways that are its master. */
export async function masters(lab) {
  const found = {};
  const shown = await Promise.all(lab.gateways.map((gateway) => lab.sh(gateway, 'ifconfig -A')));
  for (const [index, text] of shown.entries()) {
    for (const [, state, address] of text.matchAll(/carp: (\w+) [^]*?\tinet (\S+)/g)) {
      found[address] ??= [];
      if (state === 'MASTER') found[address].push(lab.gateways[index]);
    }
  }
  return found;
}

export function expectMaster(lab, gateway, addresses = ['192.0.2.1', '192.0.2.70', '192.0.2.75']) {
  const wanted = Object.fromEntries(addresses.map((address) => [address, [gateway]]));
  return until(async () => expect(await masters(lab)).toEqual(wanted), 30);
}

/** `stop` gives the addresses that had two masters at two looks in a row; a handover overlaps for less. */
export function watchMasters(lab) {
  let going = true;
  const doubled = new Set();
  const watching = (async () => {
    for (let last = []; going; await sleep(400)) {
      const now = Object.entries(await masters(lab)).flatMap(([address, all]) =>
        all.length > 1 ? address : [],
      );
      for (const address of now.filter((each) => last.includes(each))) doubled.add(address);
      last = now;
    }
    return [...doubled];
  })();
  return { stop: () => ((going = false), watching) };
}
