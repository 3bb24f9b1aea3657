import type { Fact } from './fact.ts';
import { sh } from './shell.ts';

export interface CarpSettings {
  name: string;
  device: string;
  vhid: number;
  advbase: number;
  advskew: number;
  pass?: string | undefined;
}

export function settingsCommand({ name, device, vhid, advbase, advskew, pass }: CarpSettings): string {
  const password = pass === undefined ? [] : ['pass', pass];
  return sh`ifconfig ${name} vhid ${vhid} carpdev ${device} ${password} advbase ${advbase} advskew ${advskew}`;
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

// Demotion is relative, so each reason for one leaves a mark, in a place that a reboot clears along with the count.
const mark = (reason: string) => `/var/run/ocpgw.demoted.${reason}`;

export function demoteCommand(reason: string, count: number): string {
  return sh`[ -e ${mark(reason)} ] || { ifconfig -g carp carpdemote ${count} && echo ${count} >${mark(reason)}; }`;
}

export function promoteCommand(reason: string): string {
  return sh`[ ! -e ${mark(reason)} ] || { ifconfig -g carp -carpdemote "$(cat ${mark(reason)})" && rm ${mark(reason)}; }`;
}

export function demotedFor(reason: string): Fact<boolean> {
  return { command: sh`[ -e ${mark(reason)} ]`, parse: ({ status }) => status === 0 };
}
