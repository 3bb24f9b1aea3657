import type { Problem } from '../lib/errors.ts';
import { startedByHand } from '../openbsd/processes.ts';
import { type FeatureContext, locate } from './context.ts';

/** A daemon must be one that rcctl can restart, reading the file that we hook into. */
export function checkDaemon(
  context: FeatureContext,
  daemon: string,
  option: string,
  path: string,
): Problem[] {
  const problems: Problem[] = [];
  // It is not asked where a first look has left no doubt.
  const byHand = startedByHand(daemon);
  if (context.facts.has(byHand) && context.facts.get(byHand)) {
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
