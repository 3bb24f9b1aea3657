import { join } from 'node:path';

/** This runs from its source, or as a part of the bundle. */
const root = import.meta.dirname.replace(/\/(src\/lib|dist)$/, '');

/** The path of a file that ships with the package. */
export function asset(...parts: string[]): string {
  return join(root, ...parts);
}
