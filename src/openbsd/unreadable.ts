// A command that failed has told us nothing, and its empty output must not pass for "there is none".
import { Refusal } from '../lib/errors.ts';
import type { Output } from './fact.ts';

/** `what` completes "cannot read", and `command` is one that the user can try. */
export function cannotRead(what: string, command: string, { status, stderr }: Output): Refusal {
  return new Refusal({
    cause: `cannot read ${what} on the gateway`,
    detail: stderr.trim() || `exit status ${status}`,
    fix: `run "${command}" there as root, and fix what makes it fail`,
  });
}

/** The output of a command that must succeed. */
export function stdoutOf(what: string, command: string, output: Output): string {
  if (output.status !== 0) throw cannotRead(what, command, output);
  return output.stdout.toString();
}

/** The answer of a command that exits 0 for yes and 1 for no. Any other status is a failure. */
export function answerOf(what: string, command: string, output: Output): boolean {
  if (output.status > 1) throw cannotRead(what, command, output);
  return output.status === 0;
}
