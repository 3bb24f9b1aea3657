import type { Owner } from './owner.ts';
import { callsRelayd } from './pf-conf.ts';

/** What our pf rules must know of the owner's. */
export interface PfSite {
  /** The first line of the first statement in /etc/pf.conf that could end evaluation; trimmed, latin1. */
  hookBefore?: string | undefined;
  hasRelaydAnchor: boolean;
}

export const stockPf: PfSite = { hasRelaydAnchor: false };

export function pfSiteOf({ pf }: Owner): PfSite {
  return { hookBefore: pf.hookBefore, hasRelaydAnchor: pf.rules.some(callsRelayd) };
}
