import { getServers } from 'node:dns';
import { isIP } from 'node:net';
import { readInventory } from '../../inventory/read.ts';
import { domainOf } from '../../inventory/topology/hosts.ts';
import { Refusal } from '../../lib/errors.ts';
import { chosenGateways } from '../../operations/gateways/limit.ts';
import { OptionalSession } from '../../operations/gateways/links.ts';
import { clustersNamed } from '../../operations/maintenance/find.ts';
import { verify } from '../../operations/verify/verify.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { type ConnectFlags, reachFor } from '../gateways.ts';
import { print, printJson } from '../output.ts';
import { formatVerdicts } from '../verify-view.ts';

interface Flags extends ConnectFlags {
  cluster?: string;
  resolver?: string;
  gatewayOnly?: boolean;
}

function serversOf({ resolver, gatewayOnly }: Flags): string[] | undefined {
  if (resolver === undefined) return gatewayOnly ? undefined : getServers();
  if (gatewayOnly)
    throw new Refusal({ cause: '--resolver and --gateway-only exclude each other', fix: 'give one of them' });
  if (isIP(resolver)) return [resolver];
  throw new Refusal({
    cause: `"${resolver}" is not an address`,
    fix: 'give --resolver one such as 192.0.2.53',
  });
}

export async function run([path = DEFAULT_INVENTORY]: string[], flags: Flags): Promise<number> {
  const inventory = readInventory(path);
  const only = flags.cluster === undefined ? undefined : clustersNamed(inventory, flags.cluster)[0]?.name;
  const options = { only, servers: serversOf(flags) };
  const reach = reachFor(path, flags);
  const links = chosenGateways(inventory, flags.limit).map((gateway) => new OptionalSession(gateway, reach));
  try {
    const checks = await verify(links, inventory, options);
    const ok = checks.every(({ result }) => result !== 'fail');
    if (flags.json) printJson({ ok, checks });
    else print(formatVerdicts(checks, new Map(inventory.clusters.map((one) => [one.name, domainOf(one)]))));
    return ok ? 0 : 2;
  } finally {
    for (const link of links) link.close();
  }
}
