/** One thing that is wrong: what, where, and what to do about it. */
export interface Problem {
  cause: string;
  /** `inventory.yaml:12:5`, `gw1:/etc/pf.conf:14` or a gateway's name. */
  place?: string;
  /** Lines shown verbatim below the cause. */
  detail?: string;
  fix?: string;
}

export function describeProblem({ place, cause, detail, fix }: Problem): string {
  const lines = [place ? `${place}: ${cause}` : cause];
  if (detail) lines.push(detail.trimEnd().replace(/^/gm, '    '));
  if (fix) lines.push(`  fix: ${fix.replaceAll('\n', '\n       ')}`);
  return lines.join('\n');
}

/** An expected way to fail. The command line prints its problems and exits with its status. */
export abstract class Failure extends Error {
  abstract readonly exitStatus: number;
  readonly problems: Problem[];

  constructor(problems: Problem | Problem[]) {
    super([problems].flat().map(describeProblem).join('\n'));
    this.problems = [problems].flat();
  }
}

/** No gateway was changed. */
export class Refusal extends Failure {
  readonly exitStatus = 1;
}

export class RolledBack extends Failure {
  readonly exitStatus = 3;
}

export class OutcomeUnknown extends Failure {
  readonly exitStatus = 4;
}

export class Interrupted extends Failure {
  readonly exitStatus = 130;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
