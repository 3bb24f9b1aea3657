import { covers, isIpv6, isLoopback } from '../../lib/address.ts';
import type { Problem } from '../../lib/errors.ts';
import { running } from '../../openbsd/processes.ts';
import { type FeatureContext, locate } from '../context.ts';
import { checkDaemon } from '../daemon.ts';
import { checkDormant } from '../dormant.ts';
import { decidingBlock, hostsAsking, networksServed } from './access.ts';
import { withAliases } from './aliases.ts';
import { serverOptions, UNBOUND_CONF, unboundConf } from './conf.ts';
import { unboundListeners } from './dormant.ts';
import { checkNames, OR_NO_DNS } from './name-checks.ts';
import { ownersUnbound, type OwnersUnbound, unboundAddresses } from './owner.ts';

export function checkUnbound(context: FeatureContext): Problem[] {
  if (context.topology.dns.listen.length === 0) return [];
  const site = ownersUnbound(context.owner);
  return [
    ...checkDaemon(context, 'unbound', 'c', UNBOUND_CONF),
    ...checkPort(context),
    ...checkFamilies(context),
    ...checkUnwind(context),
    ...checkAccess(context, site),
    ...checkNames({ ...context, topology: withAliases(context.topology, site) }, site),
    ...checkDormant(context, 'unbound', unboundListeners),
  ];
}

function checkPort(context: FeatureContext): Problem[] {
  const port = serverOptions(unboundConf(context.owner), 'port').at(-1);
  if (!port || port.values[0] === '53') return [];
  return [
    {
      ...locate(context, port),
      cause: 'unbound does not listen on port 53, where the nodes will ask',
      fix: `remove this line and write "interface: ADDRESS@${port.values[0]}" for your own use, ${OR_NO_DNS}`,
    },
  ];
}

function checkFamilies(context: FeatureContext): Problem[] {
  return [4, 6].flatMap((version) => {
    const option = serverOptions(unboundConf(context.owner), `do-ip${version}`).at(-1);
    const address = context.topology.dns.listen.find((one) => isIpv6(one) === (version === 6));
    if (!address || option?.values[0] !== 'no') return [];
    return {
      ...locate(context, option),
      cause: `unbound has IPv${version} switched off, so it would not answer on ${address}`,
      fix: `remove this line, ${OR_NO_DNS}`,
    };
  });
}

/** Our netblock outranks a wider one of the owner's. Theirs stands if it is as narrow, so it must admit the nodes. */
function checkAccess(context: FeatureContext, { access }: OwnersUnbound): Problem[] {
  const { topology, owner } = context;
  const hosts = hostsAsking(topology);
  return serverOptions(unboundConf(owner), 'access-control').flatMap((option) => {
    const [block = '', action] = option.values;
    if ((action !== 'refuse' && action !== 'deny') || access[block] !== action) return [];
    const network = networksServed(topology).find((one) => covers(one, block));
    const host = network && hosts.find((address) => decidingBlock(Object.keys(access), address) === block);
    if (!host) return [];
    const who = covers(block, network) ? "the cluster's own network" : `${host}, a host of the cluster,`;
    return {
      ...locate(context, option),
      cause: `unbound turns ${who} away`,
      fix: `remove this line, ${OR_NO_DNS}`,
    };
  });
}

/** unwind binds only loopback, so an unbound that keeps off it can run alongside. */
function checkUnwind(context: FeatureContext): Problem[] {
  const flags = context.owner.rc.get('unwind_flags');
  const enabled = flags && flags.value !== 'NO';
  if (!enabled && !context.facts.get(running('unwind'))) return [];
  const addresses = unboundAddresses(context.owner);
  const overlaps = (address: string) => isLoopback(address) || address === '0.0.0.0' || address === '::';
  if (addresses.length > 0 && !addresses.some(overlaps)) return [];
  return [
    {
      ...(enabled ? locate(context, flags) : { place: context.topology.gateway.name }),
      cause: 'unwind takes port 53 on loopback, where unbound listens too',
      fix: `run "rcctl stop unwind; rcctl disable unwind", ${OR_NO_DNS}`,
    },
  ];
}
