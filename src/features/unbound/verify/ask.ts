// Who is asked for the names: each gateway's unbound, and the resolver that users have.
import type { Session } from '../../../engine/plan/session.ts';
import type { Topology } from '../../../inventory/topology/types.ts';
import { sourceFor } from '../../../lib/calls.ts';
import { APPLY } from '../../status.ts';
import { allows, notChecked, type Outcome, type Outcomes, passUnless, worst } from '../../verdict.ts';
import { clientsOf } from '../access.ts';
import { type Expectation, nameOutcomes } from './names.ts';
import { resolverHere, resolverOn } from './resolvers.ts';

export interface Asked {
  outcomes: Outcomes;
  resolver?: string | undefined;
}

const OUR_FIX = `${APPLY}, and look for a record or zone of your own in unbound.conf that overrides it`;
const SITE_FIX = "set the record on the site's name server";

function all(names: Expectation[], outcome: Outcome): Outcomes {
  return Object.fromEntries(names.map(({ clause }) => [clause, outcome]));
}

/** `ours`: the gateway serves these names. Otherwise it asks its own resolver, as a host on the nodes' network. */
export async function askOnGateway(
  session: Session,
  topology: Topology,
  names: Expectation[],
  ours: boolean,
): Promise<Asked> {
  const { listen } = topology.dns;
  const server = ours
    ? listen.find((address) => !topology.vips.some((vip) => vip.address === address))
    : undefined;
  const resolver = await resolverOn(session, server);
  if (resolver)
    return {
      resolver: resolver.address,
      outcomes: await nameOutcomes(names, resolver, ours ? OUR_FIX : SITE_FIX),
    };
  if (!ours) return { outcomes: all(names, notChecked('no resolver of its resolv.conf answers')) };
  const problem = {
    cause: `unbound does not answer on ${server}`,
    fix: `see /var/log/daemon there, then ${APPLY}`,
  };
  return { outcomes: { ...all(names, notChecked('no resolver')), 'dns-reachable': passUnless([problem]) } };
}

/** Whether the addresses that nodes are given as their resolver answer a client. */
export async function resolversReachable(
  topologies: Topology[],
  first: Expectation,
): Promise<Outcome | undefined> {
  const clients = topologies.flatMap(clientsOf);
  const addresses = new Set(topologies.flatMap(({ dns }) => dns.listen));
  const outcomes = [...addresses].map(async (address) => {
    const source = await sourceFor(address);
    if (!source || !allows(clients, source)) return notChecked('this machine is not among its clients');
    if (await resolverHere([address], first)) return passUnless([], `resolver ${address}`);
    const fix = `${APPLY}, and look for a pf rule or an access-control line of your own that turns it away`;
    return passUnless([{ cause: `${address} does not answer a question from ${source}`, fix }]);
  });
  return worst(await Promise.all(outcomes));
}

/** Users need only the public names, unless their resolver is also the nodes'. */
export async function askHere(
  servers: string[],
  every: Expectation[],
  ours: string[] | undefined,
): Promise<Asked> {
  const names = every.filter((name) => name.public || !ours);
  if (!names[0]) return { outcomes: {} };
  const resolver = await resolverHere(servers, names[0]);
  if (!resolver) return { outcomes: all(names, notChecked(`no answer from resolver ${servers.join(', ')}`)) };
  const fix = !ours
    ? SITE_FIX
    : ours.includes(resolver.address)
      ? OUR_FIX
      : `have that resolver forward the cluster's domain to ${ours.at(-1)}, or use ${ours.at(-1)} as this machine's resolver`;
  return { resolver: resolver.address, outcomes: await nameOutcomes(names, resolver, fix) };
}
