import type { Problem } from '../../errors.ts';
import { pfEnabled } from '../../openbsd/pfctl.ts';
import { names } from '../owner.ts';
import { callsRelayd, PF_CONF } from '../pf-conf.ts';
import { sources } from '../sources.ts';
import { at, isPair, type Subject } from './subject.ts';

export const pfFacts = [pfEnabled];

export function checkPf(subject: Subject): Problem[] {
  return [...checkEnabled(subject), ...checkRotation(subject), ...checkRelaydAnchor(subject)];
}

function checkEnabled(subject: Subject): Problem[] {
  const setting = subject.owner.rc.get('pf');
  const fix =
    'see that /etc/pf.conf lets you in, then run "rcctl enable pf; pfctl -f /etc/pf.conf; pfctl -e"';
  if (setting?.value === 'NO') return [{ ...at(subject, setting), cause: 'pf is disabled at boot', fix }];
  if (subject.facts.get(pfEnabled)) return [];
  return [{ place: subject.topology.gateway.name, cause: 'pf is disabled', fix }];
}

/** An interface name stands for all its addresses, and a translation takes turns among them. */
function checkRotation(subject: Subject): Problem[] {
  const { topology, owner } = subject;
  return owner.pf.rules.flatMap((rule) =>
    rule.natTo.flatMap((target) => {
      const word = target.replace(/[()]/g, '');
      const gained = topology.vips.filter((vip) => {
        const holder = isPair(subject)
          ? { name: 'carp', groups: [] }
          : owner.interfaces.find(({ name }) => name === vip.interface);
        return holder && names(word, holder) && (rule.family ?? vip.family) === vip.family;
      });
      if (gained.length === 0) return [];
      return {
        ...at(subject, rule),
        cause: `"nat-to ${target}" would start to rotate over the VIPs (${gained.map((vip) => vip.address).join(', ')})`,
        fix: `write ${isPair(subject) ? 'the address that you mean' : `"${target.replace(word, `${word}:0`)}", which leaves aliases out`}, and run "pfctl -f ${PF_CONF}"`,
      };
    }),
  );
}

/** Our anchor calls relayd's for the VIPs, so the owner's call may be as narrow as they like, but must come later. */
function checkRelaydAnchor(subject: Subject): Problem[] {
  const first = subject.owner.pf.rules.find(callsRelayd);
  const hook = hookLine(subject);
  if (!first || subject.topology.pools.length === 0 || hook === undefined || hook < first.top) return [];
  return [
    {
      ...at(subject, first),
      cause:
        "relayd's anchor stands above ours, so the rules that limit who reaches the VIPs would not apply",
      fix: `move the ocpgw block at ${PF_CONF}:${hook} above line ${first.top}, and run "pfctl -f ${PF_CONF}"`,
    },
  ];
}

/** Where our block is, if it is there already: its owner may have moved it. */
export function hookLine({ facts }: Subject): number | undefined {
  const lines = facts.get(sources).files.get(PF_CONF)?.split('\n') ?? [];
  return lines.findIndex((line) => line.trim() === '# BEGIN ocpgw') + 1 || undefined;
}
