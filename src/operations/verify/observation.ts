// The facts that verify reads from a gateway.
import { pfFiles } from '../../features/pf/conf.ts';
import { relaydFiles } from '../../features/relayd/conf.ts';
import { healthFacts, healthy } from '../../features/relayd/health.ts';
import { poolsThatServed } from '../../features/relayd/served-pools.ts';
import { type Configured, readConfigured } from '../../features/relayd/settings.ts';
import type { PoolHealth } from '../../features/status.ts';
import type { Cluster } from '../../inventory/schema.ts';
import { isRelay } from '../../inventory/topology/pools.ts';
import type { Topology } from '../../inventory/topology/types.ts';
import { pfListing, tableEntries } from '../../openbsd/anchors.ts';
import type { Fact, Facts } from '../../openbsd/fact.ts';
import { fileState } from '../../openbsd/files.ts';
import { interfaces } from '../../openbsd/ifconfig.ts';
import { loadedRules, pfEnabled } from '../../openbsd/pfctl.ts';
import { sysctlValue } from '../../openbsd/sysctl.ts';

export const CHECK_SCRIPT = '/usr/local/bin/ocp_router_check';
const POOLS_FILE = '/etc/ocpgw/relayd.conf';
export const FORWARDING = { inet: 'net.inet.ip.forwarding', inet6: 'net.inet6.ip6.forwarding' };

export const mainRules = loadedRules();
export const ourRules = loadedRules('ocpgw');
export const lastRules = loadedRules('ocpgw-last');

/** The redirects that are in force. One without a healthy member has no rule. */
export const relaydRules: Fact<string[]> = {
  command: "pfctl -a 'relayd/*' -sr",
  parse: (output) =>
    pfListing("relayd's rules", "pfctl -a 'relayd/*' -sr", output).match(/(match|pass) in .* rdr-to .*/g) ??
    [],
};

export const tableOf = (name: string) => tableEntries('ocpgw', name);

export const observedFacts = [
  ...healthFacts,
  ...Object.values(FORWARDING).map(sysctlValue),
  ...[
    interfaces,
    pfEnabled,
    mainRules,
    ourRules,
    lastRules,
    poolsThatServed,
    relaydRules,
    pfFiles,
    relaydFiles,
    ...[CHECK_SCRIPT, POOLS_FILE].map(fileState),
  ],
];

/** `relaydFiles` has only the owner's files. */
export function configuredOn(facts: Facts): Map<string, Configured> {
  const owners = facts.get(relaydFiles);
  const ours = facts.get(fileState(POOLS_FILE))?.content.toString('latin1') ?? '';
  return readConfigured({ ...owners, files: new Map([...owners.files, [POOLS_FILE, ours]]) });
}

/** The tables by which our rules turn clients away. Their names come from the rules, so they are a second batch. */
export function tableFacts(facts: Facts): Fact<unknown>[] {
  return facts.get(ourRules).flatMap((rule) => /from ! <([^>]+)>/.exec(rule)?.slice(1).map(tableOf) ?? []);
}

/** One cluster, or the services, on one gateway. */
export interface Observation {
  gateway: string;
  facts: Facts;
  topology: Topology;
  cluster?: Cluster | undefined;
  pools: PoolHealth[];
  configured: Map<string, Configured>;
}

/** Whether a rule of pf is for this address and port. */
export const isFor = (rule: string, address: string, port: number) =>
  `${rule} `.includes(` to ${address} port = ${port} `);

/** A member that has just come up gets its rule one round of checks later. */
export const lacksRule = (pool: PoolHealth, facts: Facts) =>
  !isRelay(pool) &&
  healthy(pool).length > 0 &&
  !facts.get(relaydRules).some((rule) => isFor(rule, pool.address, pool.port));
