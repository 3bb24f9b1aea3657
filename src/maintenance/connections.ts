import type { Fact } from '../openbsd/fact.ts';
import { sh } from '../openbsd/shell.ts';

/** How many TCP connections pf is redirecting to these addresses. They are counted on the gateway, which may have 100,000 states. */
export function openConnections(addresses: string[]): Fact<number> {
  const starts = addresses.flatMap((address) => [
    '-e',
    ` tcp ${address}${address.includes(':') ? '[' : ':'}`,
  ]);
  return {
    command: sh`pfctl -ss | grep -F ${starts} | grep -c ') <- .* ESTABLISHED:ESTABLISHED'`,
    parse: ({ stdout }) => Number(stdout.toString()),
  };
}
