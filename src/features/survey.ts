import { isLoopback, networkOf } from '../lib/address.ts';
import { type OwnerConfig, readOwner } from '../openbsd/config/owner.ts';
import { hasAdoptedLines, readable, sources, type Span } from '../openbsd/config/sources.ts';
import type { Fact, Facts } from '../openbsd/fact.ts';
import { interfaces } from '../openbsd/ifconfig.ts';
import { running, startedByHand } from '../openbsd/processes.ts';
import { system } from '../openbsd/uname.ts';
import { pfFacts } from './pf/checks/index.ts';
import { ownersPf } from './pf/owner.ts';
import type { Site } from './types.ts';
import { ownersUnbound, unboundAddresses } from './unbound/owner.ts';

const RELAYD_DEFAULT_INTERVAL = 10;

/** All that `survey` and `preflight` need, bar `probeFacts`. */
export const surveyFacts: Fact<unknown>[] = [
  system,
  interfaces,
  sources,
  ...pfFacts,
  startedByHand('relayd'),
  startedByHand('unbound'),
  running('unwind'),
];

export function survey(facts: Facts): Site {
  return siteOf(readOwner(facts), []);
}

export function siteOf(owner: OwnerConfig, adopting: Span[]): Site {
  const { relayd } = owner;
  const hasChecks = relayd.tables.length > 0 || relayd.timeout !== undefined;
  const egress = owner.interfaces.filter(({ groups }) => groups.includes('egress'));
  return {
    hostnameFiles: Object.fromEntries(owner.interfaces.map((each) => [each.name, each.hostnameFile])),
    egress: egress.map(({ name }) => name),
    egressParents: egress.flatMap(({ carp }) => carp?.device ?? []),
    networks: networksOf(owner),
    sharedAddresses: owner.interfaces
      .filter(({ name }) => /^carp\d/.test(name))
      .flatMap(({ addresses }) => addresses.map(({ address }) => address)),
    pf: ownersPf(owner),
    relayd: {
      interval: relayd.interval?.value ?? (hasChecks ? RELAYD_DEFAULT_INTERVAL : undefined),
      services: relayd.services.filter(({ type }) => type !== 'router').map(({ name }) => name),
    },
    unbound: ownersUnbound(owner),
    relies: reliesOf(owner),
    adopted: adoptedOf(owner, adopting),
  };
}

function networksOf(owner: OwnerConfig): Site['networks'] {
  const networks: Site['networks'] = {};
  for (const { name, up, groups, addresses } of owner.interfaces) {
    const blocks = addresses
      .filter(
        ({ address, prefix, family }) => prefix < (family === 'inet' ? 32 : 128) && !/^fe80:/.test(address),
      )
      .map(({ address, prefix }) => networkOf(address, prefix));
    if (up && !groups.includes('lo') && blocks.length > 0) networks[name] = [...new Set(blocks)];
  }
  return networks;
}

function reliesOf(owner: OwnerConfig): Site['relies'] {
  const { pf, relayd, unbound, sysctl } = owner;
  const redirects = relayd.services.some(({ type }) => type === 'redirect');
  const resolvers = owner.sources.files.get('/etc/resolv.conf')?.match(/(?<=^nameserver\s+)\S+/gm) ?? [];
  const bgpd = /^\s*(neighbor|include)\s/m.test(owner.sources.files.get('/etc/bgpd.conf') ?? '');
  const carp = owner.interfaces.some((each) => each.carp);
  return {
    bgpd,
    carp,
    preempt: carp || sysctl.get('net.inet.carp.preempt')?.value === '1',
    relayd: relayd.services.length > 0,
    relaydAnchor: redirects,
    unbound:
      [unbound.zones, unbound.data, unbound.delegations, unbound.views].some(({ length }) => length > 0) ||
      !unboundAddresses(owner).every(isLoopback) ||
      resolvers.some(isLoopback),
    forwarding:
      redirects ||
      bgpd ||
      pf.rules.some(({ natTo, rdrTo }) => natTo.length > 0 || !rdrTo.every(isLoopback)) ||
      [...sysctl].some(([name, { value }]) => name.endsWith('.forwarding') && value !== '0'),
  };
}

function adoptedOf(owner: OwnerConfig, adopting: Span[]): Site['adopted'] {
  const { files, readers } = owner.sources;
  return [...readers].flatMap(([path, reader]) => {
    const lines = adopting
      .filter((span) => span.path === path)
      .flatMap(({ line, last }) => Array.from({ length: last - line + 1 }, (_, offset) => line + offset));
    if (lines.length === 0 && !hasAdoptedLines(files.get(path) ?? '')) return [];
    return { path: readable(path), reader, lines: [...new Set(lines)].sort((a, b) => a - b) };
  });
}
