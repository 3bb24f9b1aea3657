import { type FeatureContext, isServed } from '../../context.ts';
import { pfConf, type PfRule } from '../conf.ts';
import type { PrintedRule } from '../printed.ts';
import { warningOfVainPass } from './warnings.ts';

/** The `pass quick` and `rdr-to` rules whose only destinations are the VIPs and the ports of their pools. */
export function handMadePf(context: FeatureContext): PfRule[] {
  return pfConf(context.owner).rules.filter(({ action, words, expanded }) => {
    const pools = context.topology.pools.filter(({ address }) =>
      expanded.some(({ to }) => to.name === address),
    );
    const isForPools = (rule: PrintedRule) =>
      (rule.quick || rule.redirect !== undefined) &&
      !rule.to.not &&
      isServed(context, rule.to.name) &&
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
export function adoptedPassWarnings(context: FeatureContext): string[] {
  return handMadePf(context).flatMap((rule) => warningOfVainPass(context, rule));
}
