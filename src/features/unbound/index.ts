// The clusters' names.
import type { Topology } from '../../inventory/topology/types.ts';
import { isLoopback } from '../../lib/address.ts';
import type { OwnerConfig } from '../../openbsd/config/owner.ts';
import { firstLook, running, secondLook } from '../../openbsd/processes.ts';
import { dormantFacts } from '../dormant.ts';
import type { Feature } from '../feature.ts';
import { checkUnbound } from './checks.ts';
import { UNBOUND_CONF, unboundConf, unboundFiles } from './conf.ts';
import { unboundListeners } from './dormant.ts';
import { dnsEffects } from './effects.ts';
import { handMadeDns } from './hand-made.ts';
import { handler } from './handler.ts';
import { ownersUnbound, type OwnersUnbound, stockUnbound, unboundAddresses } from './owner.ts';
import { dnsOpenings, unboundVariables } from './variables.ts';
import { verifyNames } from './verify/index.ts';

const runsDaemon = ({ dns }: Topology) => dns.listen.length > 0;

function isInUse(owner: OwnerConfig): boolean {
  const { zones, data, delegations, views } = unboundConf(owner);
  const resolvers = owner.sources.files.get('/etc/resolv.conf')?.match(/(?<=^nameserver\s+)\S+/gm) ?? [];
  return (
    [zones, data, delegations, views].some(({ length }) => length > 0) ||
    !unboundAddresses(owner).every(isLoopback) ||
    resolvers.some(isLoopback)
  );
}

export const unbound: Feature<OwnersUnbound> = {
  name: 'unbound',
  runsDaemon,
  files: unboundFiles,
  facts: [...firstLook('unbound'), running('unwind')],
  laterFacts: (topology, owner) =>
    runsDaemon(topology)
      ? [...secondLook('unbound', owner.facts), ...dormantFacts('unbound', unboundListeners, topology, owner)]
      : [],
  survey: ownersUnbound,
  stock: stockUnbound,
  relies: (owner) => ({ unbound: isInUse(owner) }),
  namesOf: (owner, address) =>
    unboundConf(owner)
      .data.filter(({ value }) => value === address)
      .map(({ name }) => name),
  handMade: handMadeDns,
  refusals: checkUnbound,
  openings: dnsOpenings,
  variables: ({ inventory, topology }, owners) => ({
    unbound: unboundVariables(inventory, topology, owners),
  }),
  modules: { unbound: handler },
  traces: { role: 'unbound', shared: [UNBOUND_CONF], main: '/var/unbound/etc/ocpgw.conf' },
  effects: dnsEffects,
  verify: verifyNames,
};
