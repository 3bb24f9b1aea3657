import type { Problem } from '../../../lib/errors.ts';
import { pfEnabled, skippedInterfaces } from '../../../openbsd/pfctl.ts';
import { canonical } from '../../../lib/ports.ts';
import { PF_CONF, type PfRule } from '../conf.ts';
import { pfExpansion } from '../expansion.ts';
import { destinationNames, lineForMembers, listeners, missedBlockProblem, missedPools } from './blocks.ts';
import { checkCutOff } from './cut-off.ts';
import { shiftProblems, shiftsOf, type Shift } from './names.ts';
import { checkSkips } from './skip.ts';
import { at, isServed, type Subject } from '../../context.ts';

export const pfFacts = [pfEnabled, pfExpansion, skippedInterfaces];

export function checkPf(subject: Subject): Problem[] {
  const { error } = subject.facts.get(pfExpansion);
  return [
    ...checkEnabled(subject),
    ...(error === undefined ? checkRules(subject) : [unparsed(subject, error)]),
  ];
}

function checkEnabled(subject: Subject): Problem[] {
  const setting = subject.owner.rc.get('pf');
  const fix =
    'see that /etc/pf.conf lets you in, then run "rcctl enable pf; pfctl -f /etc/pf.conf; pfctl -e"';
  if (setting?.value === 'NO') return [{ ...at(subject, setting), cause: 'pf is disabled at boot', fix }];
  if (subject.facts.get(pfEnabled)) return [];
  return [{ place: subject.topology.gateway.name, cause: 'pf is disabled', fix }];
}

function unparsed({ topology }: Subject, detail: string): Problem {
  return {
    place: `${topology.gateway.name}:${PF_CONF}`,
    cause: 'pfctl rejects this file, so your rules cannot be checked, and would not load at the next boot',
    detail,
    fix: `correct it until "pfctl -nf ${PF_CONF}" is silent`,
  };
}

function checkRules(subject: Subject): Problem[] {
  const shifts: Shift[] = [];
  const problems: Problem[] = [];
  for (const rule of subject.owner.pf.rules) {
    shifts.push(...shiftsOf(subject, rule));
    problems.push(...checkForward(subject, rule));

    const missed = missedPools(subject, rule);
    if (missed.length === 0) continue;
    // A block on a name was written for the gateway, and only its owner knows whether it should cover the cluster.
    const names = destinationNames(subject, rule);
    if (names.length === 0) problems.push(missedBlockProblem(subject, rule, missed));
    for (const name of names) {
      shifts.push({
        name,
        effect: `the block on line ${rule.line} seems to close ${listeners(missed)}, but cannot: it sees such a connection as one to a node`,
        otherwise: lineForMembers(subject, rule, missed),
      });
    }
  }
  return [...checkSkips(subject), ...shiftProblems(subject, shifts), ...problems, ...checkCutOff(subject)];
}

/** Our redirects have run by the time that the owner's rule turns a packet to a VIP. */
function checkForward(subject: Subject, rule: PfRule): Problem[] {
  const isRelayed = (address: string, port?: number) =>
    subject.topology.pools.some(
      (pool) => pool.tls && pool.address === address && pool.port === (port ?? pool.port),
    );
  const port = rule.expanded[0]?.redirect?.port;
  const vip = rule.rdrTo
    .map(canonical)
    .find((address) => isServed(subject, address) && !isRelayed(address, port));
  if (!vip) return [];
  return [
    {
      ...at(subject, rule),
      cause: `pf redirects a packet only once, so "rdr-to ${vip}" would reach the gateway's own daemons, not the nodes`,
      fix: `remove it, and run "pfctl -f ${PF_CONF}"; to serve a port on the WAN, set "publish" in the inventory`,
    },
  ];
}
