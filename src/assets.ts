import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

// This file runs from src/ in tests and from dist/ when bundled: either way, one level below the package.
const root = dirname(dirname(fileURLToPath(import.meta.url)));

/** The path of a file that ships with the package. */
export function asset(...parts: string[]): string {
  return join(root, ...parts);
}
