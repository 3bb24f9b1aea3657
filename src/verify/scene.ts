// What is read from a gateway, for the clauses to be set against.
import { contains } from '../inventory/address.ts';
import type { Cluster } from '../inventory/schema.ts';
import type { Fact, Facts } from '../openbsd/fact.ts';
import { fileState } from '../openbsd/files.ts';
import { interfaces } from '../openbsd/ifconfig.ts';
import { loadedRules, pfEnabled } from '../openbsd/pfctl.ts';
import { sh } from '../openbsd/shell.ts';
import { sysctlValue } from '../openbsd/sysctl.ts';
import { sources } from '../site/sources.ts';
import { healthFacts, type PoolHealth } from '../status/health.ts';
import type { Topology } from '../topology/types.ts';
import type { Configured } from './relayd-file.ts';

export const APPLY = 'run "ocpgw-provision apply"';
export const CHECK_SCRIPT = '/usr/local/bin/ocp_router_check';
export const FORWARDING = { inet: 'net.inet.ip.forwarding', inet6: 'net.inet6.ip6.forwarding' };

export const mainRules = loadedRules();
export const ourRules = loadedRules('ocpgw');

/** The redirects that are in force. One without a healthy member has no rule. */
export const relaydRules: Fact<string[]> = {
  command: "pfctl -a 'relayd/*' -sr",
  parse: ({ stdout }) => stdout.toString().match(/pass in .* rdr-to .*/g) ?? [],
};

export function tableOf(name: string): Fact<string[]> {
  return {
    command: sh`pfctl -a ocpgw -t ${name} -T show`,
    parse: ({ stdout }) => stdout.toString().match(/\S+/g) ?? [],
  };
}

export const sceneFacts = [
  ...healthFacts,
  ...Object.values(FORWARDING).map(sysctlValue),
  ...[interfaces, pfEnabled, mainRules, ourRules, relaydRules, sources, fileState(CHECK_SCRIPT)],
];

/** The tables that our rules turn clients away by: a second batch. */
export function tableFacts(facts: Facts): Fact<unknown>[] {
  return facts.get(ourRules).flatMap((rule) => /from ! <([^>]+)>/.exec(rule)?.slice(1).map(tableOf) ?? []);
}

/** One cluster, or the services, on one gateway. */
export interface Scene {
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

export const allows = (sources: string[] | undefined, address: string) =>
  sources?.some((source) => contains(source, address)) ?? true;
