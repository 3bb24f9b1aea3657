import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const root = dirname(createRequire(import.meta.url).resolve('ocpgw-provision/package.json'));

/** The path of a file that ships with the package. */
export function asset(...parts: string[]): string {
  return join(root, ...parts);
}
