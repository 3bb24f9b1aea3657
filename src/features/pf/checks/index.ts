import { isRelay } from '../../../inventory/topology/pools.ts';
import { canonical } from '../../../lib/address.ts';
import type { Problem } from '../../../lib/errors.ts';
import { pfEnabled } from '../../../openbsd/pfctl.ts';
import { type FeatureContext, isServed, locate } from '../../context.ts';
import { PF_CONF, pfConf, type PfRule } from '../conf.ts';
import { pfExpansion } from '../expansion.ts';
import { destinationNames, lineForMembers, listeners, missedBlockProblem, missedPools } from './blocks.ts';
import { checkCutOff } from './cut-off.ts';
import { type Shift, shiftProblems, shiftsOf } from './names.ts';
import { checkSkips } from './skip.ts';

export function checkPf(context: FeatureContext): Problem[] {
  const { error } = context.facts.get(pfExpansion);
  return [
    ...checkEnabled(context),
    ...(error === undefined ? checkRules(context) : [unparsed(context, error)]),
  ];
}

function checkEnabled(context: FeatureContext): Problem[] {
  const setting = context.owner.rc.get('pf');
  const fix =
    'see that /etc/pf.conf lets you in, then run "rcctl enable pf; pfctl -f /etc/pf.conf; pfctl -e"';
  if (setting?.value === 'NO') return [{ ...locate(context, setting), cause: 'pf is disabled at boot', fix }];
  if (context.facts.get(pfEnabled)) return [];
  return [{ place: context.topology.gateway.name, cause: 'pf is disabled', fix }];
}

function unparsed({ topology }: FeatureContext, detail: string): Problem {
  return {
    place: `${topology.gateway.name}:${PF_CONF}`,
    cause: 'pfctl rejects this file, so your rules cannot be checked, and would not load at the next boot',
    detail,
    fix: `correct it until "pfctl -nf ${PF_CONF}" is silent`,
  };
}

function checkRules(context: FeatureContext): Problem[] {
  const shifts: Shift[] = [];
  const problems: Problem[] = [];
  for (const rule of pfConf(context.owner).rules) {
    shifts.push(...shiftsOf(context, rule));
    problems.push(...checkForward(context, rule));

    const missed = missedPools(context, rule);
    if (missed.length === 0) continue;
    // A block on a name was written for the gateway, and only its owner knows whether it should cover the cluster.
    const names = destinationNames(context, rule);
    if (names.length === 0) problems.push(missedBlockProblem(context, rule, missed));
    for (const name of names) {
      shifts.push({
        name,
        effect: `the block on line ${rule.line} seems to close ${listeners(missed)}, but cannot: it sees such a connection as one to a node`,
        otherwise: lineForMembers(context, rule, missed),
      });
    }
  }
  return [...checkSkips(context), ...shiftProblems(context, shifts), ...problems, ...checkCutOff(context)];
}

/** Our redirects have run by the time that the owner's rule turns a packet to a VIP. */
function checkForward(context: FeatureContext, rule: PfRule): Problem[] {
  const isRelayed = (address: string, port?: number) =>
    context.topology.pools.some(
      (pool) => isRelay(pool) && pool.address === address && pool.port === (port ?? pool.port),
    );
  const port = rule.expanded[0]?.redirect?.port;
  const vip = rule.rdrTo
    .map(canonical)
    .find((address) => isServed(context, address) && !isRelayed(address, port));
  if (!vip) return [];
  return [
    {
      ...locate(context, rule),
      cause: `pf redirects a packet only once, so "rdr-to ${vip}" would reach the gateway's own daemons, not the nodes`,
      fix: `remove it, and run "pfctl -f ${PF_CONF}"; to serve a port on the WAN, set "publish" in the inventory`,
    },
  ];
}
