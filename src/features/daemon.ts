import type { Problem } from '../lib/errors.ts';
import type { Facts } from '../openbsd/fact.ts';
import { startedByHand } from '../openbsd/processes.ts';
import { system } from '../openbsd/uname.ts';
import { type FeatureContext, locate } from './context.ts';

const OLDEST_RELEASE = 7.6;

/** On any other system no other fact can be trusted, so this comes first and alone. */
export function checkSystem(gateway: string, facts: Facts): Problem[] {
  const { name, release } = facts.get(system);
  if (name === 'OpenBSD' && parseFloat(release) >= OLDEST_RELEASE) return [];
  return [
    {
      place: gateway,
      cause: `it runs ${`${name} ${release}`.trim() || 'an unknown system'}, and a gateway needs OpenBSD ${OLDEST_RELEASE} or later`,
      fix:
        name === 'OpenBSD'
          ? 'upgrade it with sysupgrade(8), one release at a time'
          : `check the "host" of ${gateway} in the inventory`,
    },
  ];
}

/** A daemon must be one that rcctl can restart, reading the file that we hook into. */
export function checkDaemon(
  context: FeatureContext,
  daemon: string,
  option: string,
  path: string,
): Problem[] {
  const problems: Problem[] = [];
  if (context.facts.get(startedByHand(daemon))) {
    problems.push({
      place: context.topology.gateway.name,
      cause: `${daemon} was started by hand or with other flags, so rcctl cannot see it and would start a second copy`,
      fix: `hand it over to rcctl, which interrupts it for a moment:\npkill -x ${daemon}; rcctl enable ${daemon}; rcctl start ${daemon}`,
    });
  }
  const flags = context.owner.rc.get(`${daemon}_flags`);
  const other = new RegExp(`(?:^|\\s)-[dnpv]*${option}\\s*["']?([^\\s"']+)`).exec(flags?.value ?? '')?.[1];
  if (flags && other !== undefined && other !== path) {
    problems.push({
      ...locate(context, flags),
      cause: `${daemon} reads ${other}, and would never see what is added to ${path}`,
      fix: `move the file to ${path}, and take -${option} out of the flags with "rcctl set ${daemon} flags"`,
    });
  }
  return problems;
}
