// Starting a daemon that the owner has switched off brings all of its old configuration back, on the WAN too.
import type { Task } from '../engine/modules/task.ts';
import type { Topology } from '../inventory/topology/types.ts';
import type { Problem } from '../lib/errors.ts';
import type { OwnerConfig } from '../openbsd/config/owner.ts';
import { isEnabled } from '../openbsd/config/rc-conf.ts';
import { readable, type Span } from '../openbsd/config/sources.ts';
import type { Statement } from '../openbsd/config/statements.ts';
import type { Fact } from '../openbsd/fact.ts';
import { running } from '../openbsd/processes.ts';
import type { FeatureContext } from './context.ts';

/** Something that a daemon would open, and that the inventory does not ask for. */
export type DormantLine = Span & { what: string };

type Finder = (owner: OwnerConfig, topology: Topology) => DormantLine[];

/** A daemon that is disabled may be running all the same. */
export function dormantFacts(
  daemon: string,
  find: Finder,
  topology: Topology,
  owner: OwnerConfig,
): Fact<unknown>[] {
  return !isEnabled(owner.rc, daemon) && find(owner, topology).length > 0 ? [running(daemon)] : [];
}

export function checkDormant(
  { topology, owner, facts, tasks }: FeatureContext,
  daemon: string,
  find: Finder,
): Problem[] {
  const isAsleep = !isEnabled(owner.rc, daemon) && facts.has(running(daemon)) && !facts.get(running(daemon));
  const lines = isAsleep && !weEnabled(tasks, daemon) ? find(owner, topology) : [];
  if (lines.length === 0) return [];
  return [
    {
      place: topology.gateway.name,
      cause: `${daemon} is disabled, and starting it for the cluster would bring its old configuration to life`,
      detail: lines.map(({ path, line, what }) => readable(`${path}:${line}: ${what}`)).join('\n'),
      fix: [
        'to keep these closed, remove them from the configuration or comment them out',
        `to have them open, run "rcctl enable ${daemon}"`,
      ].join('\n'),
    },
  ];
}

function weEnabled(tasks: Task[], daemon: string): boolean {
  return tasks.some(
    ({ module, params, origin }) =>
      module === 'service' &&
      (params as { name: string }).name === daemon &&
      (origin as { enabled: boolean } | undefined)?.enabled === false,
  );
}

/** Each match in a statement, however deep in its braces, with the line that it stands on. */
export function dormantLines(statement: Statement, pattern: RegExp): DormantLine[] {
  const inner = statement.body.reduce((count, { words }) => count + words.length, 0);
  const heading = { ...statement, words: statement.words.slice(0, statement.words.length - inner) };
  return [heading, ...statement.body].flatMap(({ path, line, last, words }) =>
    (words.join(' ').match(pattern) ?? []).map((what) => ({ path, line, last, what })),
  );
}
