import { Session } from '../engine/plan/session.ts';
import type { Cluster, Inventory } from '../inventory/schema.ts';
import type { Topology } from '../inventory/topology/types.ts';
import { contains } from '../lib/address.ts';
import type { Problem } from '../lib/errors.ts';
import type { ClauseId } from './clauses.ts';

export type Result = 'pass' | 'fail' | 'not checked';

/** What came of one clause, in one place. */
export interface Outcome {
  result: Result;
  /** What was seen, or why nothing could be. */
  note?: string | undefined;
  problems: Problem[];
}

/** A line of the report. */
export interface Verdict extends Outcome {
  /** Unset for what belongs to no cluster: services and extra names. */
  cluster?: string | undefined;
  /** One of CLAUSES, or of a feature's own `clauses`. */
  clause: string;
  requirement: string;
  /** A gateway's name, or `here`. */
  from: string;
  /** For a clause about names: who answered. */
  resolver?: string | undefined;
}

export const notChecked = (note: string): Outcome => ({ result: 'not checked', note, problems: [] });

/** A pass with this note, unless there are problems. */
export function passUnless(problems: Problem[], note?: string): Outcome {
  return problems.length > 0 ? { result: 'fail', problems } : { result: 'pass', note, problems };
}

/** Of several pools or names: a failure outweighs what was not checked, and that a pass. */
export function worst(outcomes: Outcome[]): Outcome | undefined {
  const result = (['fail', 'not checked', 'pass'] as const).find((one) =>
    outcomes.some((each) => each.result === one),
  );
  const alike = outcomes.filter((outcome) => outcome.result === result);
  const note = [...new Set(alike.flatMap((outcome) => outcome.note ?? []))].join('; ') || undefined;
  return result && { result, note, problems: alike.flatMap(({ problems }) => problems) };
}

/** A clause that does not apply is left out, or undefined. */
export type Outcomes = Partial<Record<ClauseId, Outcome | undefined>>;

export const allows = (sources: string[] | undefined, address: string) =>
  sources?.some((source) => contains(source, address)) ?? true;

/** What `from` is for a check that the operator's machine makes. */
export const HERE = 'here';

export interface GatewaySession {
  session: Session;
  topology: Topology;
}

export interface VerifyRequest {
  inventory: Inventory;
  gateways: GatewaySession[];
  /** Unset for what belongs to no cluster. */
  cluster: Cluster | undefined;
  /** The resolvers that users have. Unset leaves out all checks from this machine. */
  servers: string[] | undefined;
}

/** The outcomes that one gateway, or this machine, has found. */
export interface VerifiedPart {
  from: string;
  outcomes: Record<string, Outcome | undefined>;
  resolver?: string | undefined;
}
