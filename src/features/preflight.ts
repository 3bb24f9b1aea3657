import type { Topology } from '../inventory/topology/types.ts';
import type { Problem } from '../lib/errors.ts';
import { readOwner } from '../openbsd/config/owner.ts';
import type { Fact, Facts } from '../openbsd/fact.ts';
import { answering } from '../openbsd/neighbours.ts';
import type { PreflightContext } from './context.ts';
import { checkSystem } from './daemon.ts';
import { checkDhcpd, dhcpdFacts, dhcpdWarnings } from './dhcpd/checks.ts';
import { absentVips, addressWarnings, checkInterfaces, checkVips } from './network/checks.ts';
import { checkPf } from './pf/checks/index.ts';
import { pfWarnings } from './pf/checks/warnings.ts';
import { checkRelayd } from './relayd/checks.ts';
import { adoptionWarnings, findHandMade, handMadeProblem } from './relayd/hand-made.ts';
import { siteOf } from './survey.ts';
import { type Site, stockSite } from './types.ts';
import { checkUnbound } from './unbound/checks.ts';
import { checkDormant, dormantFacts } from './unbound/dormant.ts';

export { checkSystem, type PreflightContext };

export interface Preflight {
  problems: Problem[];
  warnings: string[];
  /** With `adopt`, as it will be once the hand-made lines are commented out. */
  site: Site;
}

/** A second batch, after `surveyFacts`. It is empty once the gateway holds every VIP and its daemons are enabled. */
export function probeFacts(topology: Topology, facts: Facts): Fact<unknown>[] {
  if (checkSystem(topology.gateway.name, facts).length > 0) return [];
  const absent = absentVips(topology, facts);
  const owner = readOwner(facts);
  return [
    ...(absent.length > 0 ? [answering(absent)] : []),
    ...dormantFacts(topology, owner),
    ...dhcpdFacts(owner),
  ];
}

/** Whether this topology can be served without harm to what the gateway's owner already has. */
export function preflight(topology: Topology, facts: Facts, context: PreflightContext): Preflight {
  const unsupported = checkSystem(topology.gateway.name, facts);
  if (unsupported.length > 0) return { problems: unsupported, warnings: [], site: stockSite };

  const asFound = { ...context, topology, facts, owner: readOwner(facts) };
  const handMade = findHandMade(asFound);
  const refused = handMade.length > 0 && !context.adopt;
  // Judge the rest as if those lines were adopted, so that each fault is told once, and all in one run.
  const subject =
    handMade.length > 0 ? { ...asFound, adopt: true, owner: readOwner(facts, handMade) } : asFound;
  const unknown = checkInterfaces(subject);
  return {
    problems: [
      ...(refused ? [handMadeProblem(asFound, handMade)] : []),
      ...(unknown.length > 0 ? unknown : checkVips(subject)),
      ...checkPf(subject),
      ...checkRelayd(subject),
      ...checkUnbound(subject),
      ...checkDormant(subject),
      ...checkDhcpd(subject),
    ],
    warnings: [
      ...addressWarnings(subject),
      ...dhcpdWarnings(subject),
      ...pfWarnings(subject),
      ...adoptionWarnings(asFound, handMade),
    ],
    site: refused ? siteOf(asFound.owner, []) : siteOf(subject.owner, handMade),
  };
}
