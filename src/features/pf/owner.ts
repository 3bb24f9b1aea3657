import { networkOf } from '../../lib/address.ts';
import type { PortRange } from '../../lib/ports.ts';
import type { OwnerConfig } from '../../openbsd/config/owner.ts';
import { readStatements } from '../../openbsd/config/statements.ts';
import { callsRelayd, PF_CONF, pfConf } from './conf.ts';
import { blockedPorts, hasDefault, quickExit, type QuickExit, shutsResolverIn } from './policy.ts';

/** What our pf rules must know of the owner's. */
export interface OwnersPf {
  /** The first line of the first rule in /etc/pf.conf, or of the include that holds it; trimmed, latin1. */
  hookBefore?: string | undefined;
  hasRelaydAnchor: boolean;
  /** Members of the interface group `egress`. Unknown offline. */
  egress?: string[];
  /** The parents of the carp interfaces among those: pf sees their traffic there. */
  egressParents?: string[];
  /** The networks of each interface that is up, loopback aside. */
  networks: Record<string, string[]>;
  /** The addresses of the owner's own carp interfaces. */
  sharedAddresses: string[];
  /** Some packets may match no rule. pf passes those without a state, and so without translating them. */
  lacksDefault?: boolean;
  /** A default `block` keeps the gateway's own DNS queries in, and no rule is about DNS. */
  shutsResolverIn?: boolean;
  /** The ports to which a rule may refuse a connection from inside the site. */
  blockedPorts?: PortRange[];
  /** For each interface, the connections that a `pass quick` takes on their way out of it. */
  quickExits?: Record<string, QuickExit>;
}

export const stockPf: OwnersPf = { hasRelaydAnchor: false, networks: {}, sharedAddresses: [] };

export function ownersPf(owner: OwnerConfig): OwnersPf {
  const { rules } = pfConf(owner);
  const wan = owner.interfaces.filter(({ groups }) => groups.includes('egress'));
  return {
    hookBefore: hookBefore(owner),
    hasRelaydAnchor: rules.some(callsRelayd),
    egress: wan.map(({ name }) => name),
    egressParents: wan.flatMap(({ carp }) => carp?.device ?? []),
    networks: networksOf(owner),
    sharedAddresses: owner.interfaces
      .filter(({ name }) => /^carp\d/.test(name))
      .flatMap(({ addresses }) => addresses.map(({ address }) => address)),
    lacksDefault: !hasDefault(rules, 'in') || !hasDefault(rules, 'out'),
    shutsResolverIn: shutsResolverIn(rules, wan),
    blockedPorts: blockedPorts(
      rules,
      owner.interfaces.filter((each) => !wan.includes(each) && !each.groups.includes('lo')),
    ),
    quickExits: Object.fromEntries(owner.interfaces.map((each) => [each.name, quickExit(rules, each)])),
  };
}

function hookBefore(owner: OwnerConfig): string | undefined {
  const { sources } = owner;
  const [first] = pfConf(owner).rules;
  if (!first) return undefined;
  // The block goes above the first line with this text, so the text must not occur earlier, inside a statement.
  const lines = (sources.files.get(PF_CONF) ?? '').split('\n').map((line) => line.trim());
  const start = readStatements(sources, PF_CONF).findLast(
    ({ top }) => top <= first.top && lines.indexOf(lines[top - 1] ?? '') === top - 1,
  );
  return lines[(start?.top ?? 1) - 1];
}

function networksOf(owner: OwnerConfig): OwnersPf['networks'] {
  const networks: OwnersPf['networks'] = {};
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
