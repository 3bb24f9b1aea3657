// Whether a topology can be served without harm to what the gateway's owner already has.
import { type CheckOptions, type FeatureContext, placeOf } from '../../features/context.ts';
import { featureFiles, features } from '../../features/index.ts';
import type { Topology } from '../../inventory/topology/types.ts';
import type { Problem } from '../../lib/errors.ts';
import { type OwnerConfig, readOwner } from '../../openbsd/config/owner.ts';
import { linesOf, readable, type Span } from '../../openbsd/config/sources.ts';
import { type Fact, Facts } from '../../openbsd/fact.ts';
import { checkSystem } from '../../openbsd/uname.ts';
import { ownerOf, type OwnerSurvey, stockSurvey, survey } from './survey.ts';

export interface Preflight {
  problems: Problem[];
  warnings: string[];
  /** With `adopt`, as it will be once the hand-made lines are commented out. */
  owners: OwnerSurvey;
}

/** The part of `laterFacts` that can be read beside `surveyFacts`. */
export const topologyFacts = (topology: Topology) =>
  features.flatMap((feature) => feature.factsFor?.(topology) ?? []);

/** A second batch, after `surveyFacts`. It is only `topologyFacts` once the gateway holds every VIP and rcctl runs its daemons. */
export function laterFacts(topology: Topology, facts: Facts): Fact<unknown>[] {
  if (checkSystem(topology.gateway.name, facts).length > 0) return [];
  const later = features.flatMap((feature) => feature.laterFacts?.(topology, ownerOf(facts)) ?? []);
  return [...topologyFacts(topology), ...later];
}

export function preflight(topology: Topology, facts: Facts, options: CheckOptions): Preflight {
  const unsupported = checkSystem(topology.gateway.name, facts);
  if (unsupported.length > 0) return { problems: unsupported, warnings: [], owners: stockSurvey };

  const contextWith = (owner: OwnerConfig, adopt: boolean): FeatureContext => ({
    ...options,
    ...{ topology, facts, owner, adopt },
    namesOf: (address) => features.flatMap((feature) => feature.namesOf?.(owner, address) ?? []),
  });
  const asFound = contextWith(ownerOf(facts), options.adopt);
  const handMade = features.flatMap((feature) => feature.handMade?.(asFound) ?? []);
  const refused = handMade.length > 0 && !options.adopt;
  // The rest is checked as if those lines were adopted, so that each fault is told once, and all in one run.
  const context = handMade.length > 0 ? contextWith(readOwner(facts, featureFiles, handMade), true) : asFound;
  return {
    problems: [
      ...(refused ? [handMadeProblem(asFound, handMade)] : []),
      ...features.flatMap((feature) => feature.refusals?.(context) ?? []),
    ],
    warnings: [
      ...features.flatMap((feature) => feature.warnings?.(context) ?? []),
      ...features.flatMap((feature) => feature.adoptionWarnings?.(asFound, handMade) ?? []),
    ],
    owners: refused ? survey(asFound.owner) : survey(context.owner, handMade),
  };
}

function handMadeProblem(context: FeatureContext, spans: Span[]): Problem {
  const listing = spans.flatMap((span) =>
    linesOf(context.owner.sources, span).map(
      (text, offset) => `${placeOf(context, { ...span, line: span.line + offset })}: ${readable(text)}`,
    ),
  );
  return {
    place: context.topology.gateway.name,
    cause: 'the cluster has been set up here by hand, and these lines clash with ours',
    detail: [...new Set(listing)].join('\n'),
    fix: 'run again with --adopt, which comments them out within the transaction, or remove them yourself',
  };
}
