export type Path = readonly (string | number)[];

/** A problem with a value, before it is known where in a file that value stands. */
export interface Finding {
  path: Path;
  cause: string;
  fix: string;
  /** The key is at fault, not its value. */
  atKey?: boolean;
}

/** `clusters[0].nodes[2].address` */
export function showPath(path: Path): string {
  return path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${step.slice(0, 40).replace(/[^\w-]/g, '?')}`))
    .join('')
    .replace(/^\./, '');
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function valueAt(data: unknown, path: Path): unknown {
  let value = data;
  for (const step of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, step)) return undefined;
    value = (value as Record<string, unknown>)[step];
  }
  return value;
}

/** The items of the list at a path, or none if something else is there. */
export function listAt(data: unknown, path: Path): unknown[] {
  const value = valueAt(data, path);
  return Array.isArray(value) ? value : [];
}
