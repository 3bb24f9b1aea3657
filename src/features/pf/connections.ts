import type { Fact } from '../../openbsd/fact.ts';
import { sh } from '../../openbsd/shell.ts';
import { cannotRead } from '../../openbsd/unreadable.ts';

/** How many TCP connections pf is redirecting to these addresses. They are counted on the gateway, which may have 100,000 states. */
export function openConnections(addresses: string[]): Fact<number> {
  const starts = addresses.flatMap((address) => [
    '-e',
    ` tcp ${address}${address.includes(':') ? '[' : ':'}`,
  ]);
  return {
    command: sh`pfctl -ss | grep -F ${starts} | grep -c ') <- .* ESTABLISHED:ESTABLISHED'`,
    parse(output) {
      // The status is that of grep, which counts 0 when pfctl fails.
      if (output.stderr) throw cannotRead('the states of pf', 'pfctl -ss', output);
      return Number(output.stdout.toString());
    },
  };
}
