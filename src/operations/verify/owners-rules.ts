// The owner's loaded rules, as pfctl prints them, by where they stand to our two hooks.

const isQuick = (rule: string) => rule.includes(' quick ');
const isBlock = (rule: string) => rule.trim().startsWith('block');

export const hookIndex = (rules: string[], anchor: string) =>
  rules.findIndex((rule) => rule.startsWith(`anchor "${anchor}"`));

/** The rules above the first hook that can let a packet past it, or redirect one before its blocks. */
export function bypasses(rules: string[]): string[] {
  return rules
    .slice(0, Math.max(hookIndex(rules, 'ocpgw'), 0))
    .filter((rule) => !isBlock(rule) && !/^\s*\w+ out /.test(rule))
    .filter((rule) => isQuick(rule) || /^anchor "(\/?relayd\/|ocpgw-last)/.test(rule));
}

/**
 * The blocks that may have the last word on a connection to this port of a backend. For a client that our last
 * anchor passes, those are the quick ones and the ones below it.
 */
export function decidingBlocks(rules: string[], port: number, passedByUs: boolean): string[] {
  const lastPass = passedByUs
    ? hookIndex(rules, 'ocpgw-last')
    : rules.findLastIndex((rule) => rule.startsWith('pass all'));
  const covers = (rule: string) => {
    const [, low, high = low] = / to .* port (?:= )?(\d+)(?::(\d+))?( [^<>]|$)/.exec(rule) ?? [];
    return low === undefined || (Number(low) <= port && port <= Number(high));
  };
  return rules.filter(
    (rule, index) =>
      isBlock(rule) && (isQuick(rule) || index > lastPass) && covers(rule) && !rule.includes(' user '),
  );
}

/** The idle timeouts of the rules that pass a connection before our last anchor can. `fallback` is pf's own. */
export function quickTimeouts(rules: string[], fallback: number): number[] {
  return rules
    .filter((rule) => /^\s*pass /.test(rule) && isQuick(rule) && !/ proto (?!tcp)| port /.test(rule))
    .map((rule) => timeoutOf(rule) ?? fallback);
}

export function timeoutOf(rule: string): number | undefined {
  const seconds = /tcp\.established (\d+)/.exec(rule)?.[1];
  return seconds === undefined ? undefined : Number(seconds);
}
