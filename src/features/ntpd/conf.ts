// What the owner's ntpd.conf says. It has no include and no macro.
import { isIP } from 'node:net';
import { canonical } from '../../lib/address.ts';
import type { OwnerConfig } from '../../openbsd/config/owner.ts';
import { configFiles } from '../../openbsd/config/sources.ts';
import { readStatements } from '../../openbsd/config/statements.ts';
import type { DormantLine } from '../dormant.ts';

export const NTPD_CONF = '/etc/ntpd.conf';

export const ntpdFiles = configFiles(`show("${NTPD_CONF}", "ntpd");`);

const statementsOf = ({ sources }: OwnerConfig) => readStatements(sources, NTPD_CONF);

export function listeners(owner: OwnerConfig): (DormantLine & { on: string })[] {
  return statementsOf(owner)
    .filter(({ words }) => words[0] === 'listen')
    .map(({ path, line, last, words }) => ({ path, line, last, what: words.join(' '), on: words[2] ?? '' }));
}

export const hasTimeSource = (owner: OwnerConfig) =>
  statementsOf(owner).some(({ words }) => ['server', 'servers', 'sensor'].includes(words[0] ?? ''));

export interface OwnersNtpd {
  /** Each is an address, a host name or `*`. */
  listensOn: string[];
}

export const ownersNtpd = (owner: OwnerConfig): OwnersNtpd => ({
  listensOn: listeners(owner).map(({ on }) => canonical(on)),
});

export const listensAt = ({ listensOn }: OwnersNtpd, address: string) =>
  listensOn.includes('*') || listensOn.includes(address);

/** A host name may stand for any address of the gateway. */
export const mayListenAt = (owners: OwnersNtpd, address: string) =>
  listensAt(owners, address) || owners.listensOn.some((place) => !isIP(place));
