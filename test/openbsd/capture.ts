import { readFileSync } from 'node:fs';

/** What a command printed on OpenBSD: the first one of a capture, or the one that is named. */
export function captured(name, command?) {
  const text = readFileSync(new URL(`../fixtures/captures/${name}.txt`, import.meta.url), 'utf8');
  const runs = text.matchAll(/^\$ ([^\n]*)\n(.*?)(?:^--- stderr\n(.*?))?^--- exit (\d+)$/gms);
  const run = [...runs].find(([, each]) => command === undefined || each === command);
  if (!run) throw new Error(`${name} has no ${command}`);
  return printed(run[2], Number(run[4]), run[3]);
}

export const printed = (stdout, status = 0, stderr = '') => ({
  status,
  stdout: Buffer.from(stdout, 'latin1'),
  stderr,
});
