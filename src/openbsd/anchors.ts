import type { Fact, Output } from './fact.ts';
import { sh } from './shell.ts';
import { stdoutOf } from './unreadable.ts';

/** What pfctl listed. An anchor or a table that does not exist has nothing in it; any other failure is refused. */
export function pfListing(what: string, command: string, output: Output): string {
  const absent = output.status !== 0 && /(Anchor|Table) does not exist/.test(output.stderr);
  return absent ? '' : stdoutOf(what, command, output);
}

export function tableEntries(anchor: string, table: string): Fact<string[]> {
  const command = sh`pfctl -a ${anchor} -t ${table} -T show`;
  return {
    command,
    parse: (output) => pfListing(`the pf table ${table}`, command, output).match(/\S+/g) ?? [],
  };
}
