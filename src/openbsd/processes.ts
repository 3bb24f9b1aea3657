import { succeeds, type Fact } from './fact.ts';
import { sh } from './shell.ts';

export function running(program: string): Fact<boolean> {
  return succeeds(sh`pgrep -x ${program}`);
}

/**
 * rcctl knows a daemon by the command line that it would use itself. It misses any other, and starts a second copy.
 * The first test finds one that was started by its bare name, even beside such a copy.
 */
export function startedByHand(daemon: string): Fact<boolean> {
  return succeeds(sh`pgrep -x ${daemon} && { pgrep -xf ${`${daemon}( .*)?`} || ! rcctl check ${daemon}; }`);
}
