import type { Fact } from './fact.ts';
import { sh } from './shell.ts';

/** Undefined for an unknown name, which sysctl reports with exit status 0. */
export function sysctlValue(name: string): Fact<string | undefined> {
  return {
    command: sh`sysctl -n ${name}`,
    parse: ({ stdout }) => (stdout.length === 0 ? undefined : stdout.toString().trimEnd()),
  };
}

export function sysctlCommand(name: string, value: string): string {
  return sh`sysctl ${`${name}=${value}`} >/dev/null; [ "$(sysctl -n ${name})" = ${value} ]`;
}
