import type { Fact } from './fact.ts';
import { sh } from './shell.ts';
import { cannotRead } from './unreadable.ts';

/** Undefined for an unknown name, which sysctl reports with exit status 0. */
export function sysctlValue(name: string): Fact<string | undefined> {
  return {
    command: sh`sysctl -n ${name}`,
    parse(output) {
      const { status, stdout, stderr } = output;
      if (stdout.length > 0) return stdout.toString().trimEnd();
      if (/ is invalid/.test(stderr) || (status === 0 && stderr === '')) return undefined;
      throw cannotRead(name, `sysctl ${name}`, output);
    },
  };
}

export function sysctlCommand(name: string, value: string): string {
  return sh`sysctl ${`${name}=${value}`} >/dev/null; [ "$(sysctl -n ${name})" = ${value} ]`;
}
