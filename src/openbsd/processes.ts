import type { Fact, Facts } from './fact.ts';
import { serviceRunning } from './rcctl.ts';
import { sh } from './shell.ts';
import { answerOf } from './unreadable.ts';

function anyProcess(command: string): Fact<boolean> {
  return { command, parse: (output) => answerOf('the list of processes', command, output) };
}

export const running = (program: string) => anyProcess(sh`pgrep -x ${program}`);

/** rc.d starts a daemon by its whole path. */
const startedByName = (...daemons: string[]) => anyProcess(sh`pgrep -xf ${`(${daemons.join('|')})( .*)?`}`);

/**
 * rcctl knows a daemon by the command line that it would use itself. It misses any other, and starts a second copy.
 * This finds one that was started by its bare name, even beside such a copy. Look twice, as a check of
 * the configuration or a daemon on its way out looks the same for a moment.
 */
export function startedByHand(daemon: string): Fact<boolean> {
  const [any, byName] = [running(daemon).command, startedByName(daemon).command];
  const unseen = `${any} && { ${byName} || ! ${sh`rcctl check ${daemon}`}; }`;
  return { ...running(daemon), command: `${unseen} && sleep 1 && ${unseen}` };
}

/** Every plan asks about these, so they share a pgrep. If it finds either, both get the second look. */
const USUAL = ['relayd', 'unbound'] as const;
type Usual = (typeof USUAL)[number];

/** A cheaper first look than `startedByHand`, for a daemon whose task asks rcctl about it anyway. */
export const firstLook = (daemon: Usual) => [serviceRunning(daemon), startedByName(...USUAL)];

/** `startedByHand`, unless the first look has shown that the only copy is rcctl's. */
export const secondLook = (daemon: Usual, facts: Facts) =>
  facts.get(serviceRunning(daemon)) && !facts.get(startedByName(...USUAL)) ? [] : [startedByHand(daemon)];
