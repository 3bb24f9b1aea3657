import type * as z from 'zod';
import type { Skip } from '../reading.ts';

/** The entry in the inventory's one spelling, or none. Nothing from a cluster gets further without this. */
export function checked<T>(
  schema: z.ZodType<T>,
  entry: { source: string } & Record<string, unknown>,
  skip: Skip,
): T[] {
  const parsed = schema.safeParse(entry);
  if (parsed.success) return [parsed.data];
  const { code, path, message } = parsed.error.issues[0]!;
  skip(entry.source, code === 'custom' ? message : `${path.join('.')}: ${message}`);
  return [];
}

/** Who was there before stays in front, and so keeps what a newcomer claims. */
export function incumbentsFirst<T extends { source: string; name?: string }>(
  entries: T[],
  before: { source: string; name?: string }[] = [],
): T[] {
  const key = ({ source, name }: (typeof before)[number]) => `${source} ${name}`;
  const places = new Map(before.map((entry, index) => [key(entry), index]));
  const place = (entry: T) => places.get(key(entry)) ?? before.length;
  return entries.toSorted((a, b) => place(a) - place(b));
}
