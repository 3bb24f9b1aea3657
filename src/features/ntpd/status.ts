import type { Fact } from '../../openbsd/fact.ts';
import { type Findings, type GatewayStatus, when } from '../status.ts';

declare module '../status.ts' {
  interface GatewayStatus {
    /** Set while ntpd serves the nodes. `summary` is what "ntpctl -s status" prints. */
    clock?: { synced: boolean; summary: string } | undefined;
  }
}

export const UNSYNCED = {
  cause: 'ntpd is not synchronised, so the nodes ignore its time',
  fix: 'that takes some minutes after a start; if it lasts, see "ntpctl -s all" there, and that pf lets NTP and HTTPS out',
};

/** Unset while ntpd is not running. */
export const clock: Fact<GatewayStatus['clock']> = {
  command: 'ntpctl -s status',
  parse({ status, stdout }) {
    const summary = stdout.toString().trim().replaceAll('\n', ', ');
    return status === 0 ? { synced: summary.includes('clock synced'), summary } : undefined;
  },
};

export const clockFindings = ({ name, clock }: GatewayStatus): Partial<Findings> => ({
  warnings: when(clock?.synced === false, { place: name, ...UNSYNCED }),
});
