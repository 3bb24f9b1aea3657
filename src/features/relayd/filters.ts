// Patterns for relayd's filter rules. It compares a header's value with fnmatch(3), letter case and all.

/** What matches a host name in any letter case. The `*` of a wildcard is a pattern already. */
export function hostPattern(name: string): string {
  return name.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
}

/** Together these match every Content-Length of so many megabytes or more. */
export function lengthPatterns(megabytes: number): string[] {
  const most = String(megabytes * 1_000_000 - 1);
  const asLong = [...most].flatMap((digit, place) =>
    digit === '9'
      ? []
      : `${most.slice(0, place)}[${Number(digit) + 1}-9]`.concat('?'.repeat(most.length - place - 1)),
  );
  return [...asLong, `${'?'.repeat(most.length + 1)}*`];
}

/** What the partial request-rules.hbs needs. */
export function requestRules(maxBodyMb: number, scheme: 'http' | 'https') {
  return { scheme, maxBodyMb, tooLong: lengthPatterns(maxBodyMb) };
}
