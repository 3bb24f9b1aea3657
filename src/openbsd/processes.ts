import type { Fact } from './fact.ts';
import { sh } from './shell.ts';
import { answerOf } from './unreadable.ts';

export function running(program: string): Fact<boolean> {
  const command = sh`pgrep -x ${program}`;
  return { command, parse: (output) => answerOf('the list of processes', command, output) };
}

/**
 * rcctl knows a daemon by the command line that it would use itself. It misses any other, and starts a second copy.
 * The pattern finds one that was started by its bare name, even beside such a copy. Look twice, as a check of
 * the configuration or a daemon on its way out looks the same for a moment.
 */
export function startedByHand(daemon: string): Fact<boolean> {
  const unseen = sh`pgrep -x ${daemon} && { pgrep -xf ${`${daemon}( .*)?`} || ! rcctl check ${daemon}; }`;
  return { ...running(daemon), command: `${unseen} && sleep 1 && ${unseen}` };
}
