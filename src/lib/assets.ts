import { dirname, join } from 'node:path';

// This file runs from src/ in tests and from dist/ when bundled: either way, one level below the package.
const root = dirname(import.meta.dirname);

/** The path of a file that ships with the package. */
export function asset(...parts: string[]): string {
  return join(root, ...parts);
}
