import type { PrintedRule } from '../printed.ts';
import type { PfRule } from '../conf.ts';
import { warningOfVainPass } from './warnings.ts';
import { isServed, type Subject } from '../../context.ts';

/** The `pass quick` and `rdr-to` rules whose only destinations are the VIPs and the ports of their pools. */
export function handMadePf(subject: Subject): PfRule[] {
  return subject.owner.pf.rules.filter(({ action, words, expanded }) => {
    const pools = subject.topology.pools.filter(({ address }) =>
      expanded.some(({ to }) => to.name === address),
    );
    const isForPools = (rule: PrintedRule) =>
      (rule.quick || rule.redirect !== undefined) &&
      !rule.to.not &&
      isServed(subject, rule.to.name) &&
      (rule.ports ?? []).every(
        ({ low, high }) => pools.filter(({ port }) => low <= port && port <= high).length > high - low,
      );
    return (
      action === 'pass' &&
      words.includes('to') &&
      expanded.some(({ protocol }) => !protocol || pools.some((pool) => pool.protocol === protocol)) &&
      expanded.every(isForPools)
    );
  });
}

/** A hand-made pass may have let in clients whom the inventory does not name. */
export function adoptedPassWarnings(subject: Subject): string[] {
  return handMadePf(subject).flatMap((rule) => warningOfVainPass(subject, rule));
}
