// Asks each gateway for the time as a node would: there, and from this machine if it is on a cluster's network.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { isIpv6 } from '../../lib/address.ts';
import { asset } from '../../lib/assets.ts';
import { sourceFor } from '../../lib/calls.ts';
import type { Fact } from '../../openbsd/fact.ts';
import { sh } from '../../openbsd/shell.ts';
import { APPLY, when } from '../status.ts';
import {
  allows,
  HERE,
  notChecked,
  type Outcome,
  passUnless,
  type VerifiedPart,
  type VerifyRequest,
  worst,
} from '../verdict.ts';
import { timeAddresses, timeClients } from './opening.ts';
import { UNSYNCED } from './status.ts';

export const clauses = { ntp: 'The gateway serves the time' };

/** Version 4, from a client. */
const QUERY = Buffer.alloc(48).fill(0x23, 0, 1);

/** The first byte of an answer starts with the leap indicator, which is 3 for a clock that is not synchronised. */
function outcomeOf(place: string, address: string, answer: Buffer): Outcome {
  const [status, stratum] = answer;
  if (status === undefined) {
    const fix = `${APPLY}; if that has nothing to do, look for a "block quick" of UDP port 123 in pf.conf`;
    return passUnless([{ place, cause: `${address} does not answer NTP`, fix }]);
  }
  return passUnless(when(status >> 6 === 3, { place, ...UNSYNCED }), `stratum ${stratum}`);
}

function answerThere(address: string): Fact<Buffer> {
  const functions = readFileSync(asset('roles/ntpd/templates/ask.sh'), 'utf8');
  return {
    command: functions + sh`ask_time ${address}`,
    parse: ({ stdout }) => Buffer.from(stdout.toString(), 'hex'),
  };
}

/** Empty if none comes. */
async function answerHere(address: string): Promise<Buffer> {
  const socket = createSocket(isIpv6(address) ? 'udp6' : 'udp4');
  const ask = () => socket.send(QUERY, 123, address);
  const again = setInterval(ask, 1000);
  ask();
  const [answer] = await once(socket, 'message', { signal: AbortSignal.timeout(3000) }).catch(() => [
    Buffer.alloc(0),
  ]);
  clearInterval(again);
  socket.close();
  return answer as Buffer;
}

async function outcomeHere(place: string, address: string, clients: string[]): Promise<Outcome> {
  const source = await sourceFor(address);
  if (!source || !allows(clients, source)) return notChecked("this machine is not on a cluster's network");
  return outcomeOf(place, address, await answerHere(address));
}

export async function verifyTime({ gateways, cluster, servers }: VerifyRequest): Promise<VerifiedPart[]> {
  const serving = cluster ? [] : gateways.filter(({ topology }) => topology.ntp);
  const there = serving.map(async ({ session, topology }) => {
    const addresses = timeAddresses(topology);
    const facts = await session.read(addresses.map(answerThere));
    const outcomes = addresses.map((address) =>
      outcomeOf(session.gateway, address, facts.get(answerThere(address))),
    );
    return { from: session.gateway, outcomes: { ntp: worst(outcomes) } };
  });
  const here = (servers ? serving : []).flatMap(({ session, topology }) =>
    timeAddresses(topology).map((address) => outcomeHere(session.gateway, address, timeClients(topology))),
  );
  const [parts, outcomes] = await Promise.all([Promise.all(there), Promise.all(here)]);
  return [...parts, { from: HERE, outcomes: { ntp: worst(outcomes) } }];
}
