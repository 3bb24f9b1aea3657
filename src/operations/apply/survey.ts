// What the owner of a gateway already has there, outside our files and blocks. Our files must fit around it.
import type { Reliances } from '../../features/feature.ts';
import { featureFiles, features } from '../../features/index.ts';
import { once } from '../../lib/once.ts';
import { emptyOwner, type OwnerConfig, readOwner } from '../../openbsd/config/owner.ts';
import { hasAdoptedLines, readable, type Span, systemFiles } from '../../openbsd/config/sources.ts';
import { type Fact, Facts } from '../../openbsd/fact.ts';
import { interfaces } from '../../openbsd/ifconfig.ts';
import { system } from '../../openbsd/uname.ts';

export interface OwnerSurvey {
  /** Each feature's own survey, by its name. */
  features: Record<string, unknown>;
  relies: Reliances;
  /** Files that hold a hand-made setup, with the numbers of the lines that `--adopt` has yet to comment out. */
  adopted: {
    path: string;
    /** What reads the file, which the name of an included one does not tell. */
    reader: string;
    lines: number[];
  }[];
}

/** A gateway as installed: what `render` assumes, as it does not connect. */
export const stockSurvey: OwnerSurvey = {
  features: Object.fromEntries(features.map(({ name, stock }) => [name, stock])),
  relies: reliancesOf(emptyOwner),
  adopted: [],
};

export const surveyFacts: Fact<unknown>[] = [
  system,
  interfaces,
  systemFiles,
  ...featureFiles,
  ...features.flatMap(({ facts = [] }) => facts),
];

/** Parsing a block list takes long, and one plan asks for the owner's configuration many times. */
export const ownerOf = once((facts: Facts) => readOwner(facts, featureFiles));

export function survey(owner: OwnerConfig, adopting: Span[] = []): OwnerSurvey {
  return {
    features: Object.fromEntries(features.map((feature) => [feature.name, feature.survey?.(owner)])),
    relies: reliancesOf(owner),
    adopted: adoptedOf(owner, adopting),
  };
}

/** Several features may rely on one thing, such as forwarding. */
function reliancesOf(owner: OwnerConfig): Reliances {
  const all: Reliances = {};
  for (const [name, relies] of features.flatMap((feature) => Object.entries(feature.relies?.(owner) ?? {})))
    all[name] ||= relies;
  return all;
}

function adoptedOf(owner: OwnerConfig, adopting: Span[]): OwnerSurvey['adopted'] {
  const { files, readers } = owner.sources;
  return [...readers].flatMap(([path, reader]) => {
    const lines = adopting
      .filter((span) => span.path === path)
      .flatMap(({ line, last }) => Array.from({ length: last - line + 1 }, (_, offset) => line + offset));
    if (lines.length === 0 && !hasAdoptedLines(files.get(path) ?? '')) return [];
    return { path: readable(path), reader, lines: [...new Set(lines)].sort((a, b) => a - b) };
  });
}
