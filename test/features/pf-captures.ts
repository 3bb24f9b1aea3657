import { readFileSync } from 'node:fs';

const captures = JSON.parse(readFileSync(new URL('../fixtures/pf-expansions.json', import.meta.url), 'utf8'));

/** What expand-pf.sh printed for these files, with OpenBSD's pfctl and these interfaces. */
export function capturedExpansion(interfaces, files) {
  const capture = captures[interfaces]?.[Object.values(files).join('')];
  if (!capture) throw new Error(`pf-expansions.json has no capture of:\n${Object.values(files).join('')}`);
  return capture.join('\n');
}
