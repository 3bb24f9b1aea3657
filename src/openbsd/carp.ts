import { type Fact, succeeds } from './fact.ts';
import { sh } from './shell.ts';

export const PREEMPT = 'net.inet.carp.preempt';

/** An interface advertises every advbase + advskew / 256 seconds. Of equally demoted peers, the faster wins. */
export interface Timing {
  name: string;
  advbase: number;
  advskew: number;
}

export interface CarpSettings extends Timing {
  device: string;
  vhid: number;
  pass?: string | undefined;
}

export function settingsCommand({ name, device, vhid, advbase, advskew, pass }: CarpSettings): string {
  const password = pass === undefined ? [] : ['pass', pass];
  return sh`ifconfig ${name} vhid ${vhid} carpdev ${device} ${password} advbase ${advbase} advskew ${advskew}`;
}

export function timingCommand({ name, advbase, advskew }: Timing): string {
  return sh`ifconfig ${name} advbase ${advbase} advskew ${advskew}`;
}

export function destroyCommand(name: string): string {
  return sh`! ifconfig ${name} >/dev/null 2>&1 || ifconfig ${name} destroy`;
}

/**
 * Makes the interface anew, and leaves it down. Its address brings it up, but only as a silent
 * BACKUP for the first three seconds.
 */
export function createCommand(settings: CarpSettings, addresses: string[]): string {
  const { name } = settings;
  return [
    destroyCommand(name),
    settingsCommand(settings),
    ...addresses.map((address) =>
      address.includes(':')
        ? sh`ifconfig ${name} inet6 alias ${address} prefixlen 128`
        : sh`ifconfig ${name} inet alias ${address} netmask 255.255.255.255`,
    ),
    sh`ifconfig ${name} down`,
  ].join('\n');
}

/** With `master`, it does not wait the three seconds in which a peer could speak up. */
export function upCommand(name: string, master = false): string {
  return sh`ifconfig ${name} up` + (master ? sh`; ifconfig ${name} state master` : '');
}

// The demotion counter is only raised and lowered, so each reason for raising it leaves a marker file. A reboot
// clears both.
// The marker is written before the demotion and removed after it, so every demotion has a marker.
const mark = (reason: string) => `/var/run/ocpgw.demoted.${reason}`;

/** A marker that claims more than the whole counter was left by an interrupted command, and is ignored. */
const isDemoted = (reason: string) =>
  sh`[ -s ${mark(reason)} ] && [ "$(ifconfig -g carp | awk '{ print $NF }')" -ge "$(cat ${mark(reason)})" ]`;

export function demoteCommand(reason: string, count: number): string {
  const demote = sh`echo ${count} >${mark(reason)} && ifconfig -g carp carpdemote ${count}`;
  return `{ ${isDemoted(reason)}; } || { ${demote}; } || { ${sh`rm -f ${mark(reason)}`}; false; }`;
}

export function promoteCommand(reason: string): string {
  const [promote, unmark] = [
    sh`ifconfig -g carp -carpdemote "$(cat ${mark(reason)})"`,
    sh`rm -f ${mark(reason)}`,
  ];
  return `if ${isDemoted(reason)}; then ${promote} && ${unmark}; else ${unmark}; fi`;
}

export const demotedFor = (reason: string): Fact<boolean> => succeeds(isDemoted(reason));

/** The reason that the command `failover` gives. */
export const FAILOVER = 'failover';
