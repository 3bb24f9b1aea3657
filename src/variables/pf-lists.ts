import { tidy } from './networks.ts';

/** One value, or several in braces, as a rule takes them. pf has no empty list. */
export function pfList(values: (string | number)[]): string {
  const distinct = [...new Set(values)];
  return distinct.length > 1 ? `{ ${distinct.join(' ')} }` : distinct.join();
}

/** The anchor's tables. Equal lists share one, under the first name that they were given. */
export class Tables {
  private readonly byContent = new Map<string, { name: string; addresses: string[] }>();

  nameOf(sources: string[], name: string): string {
    const addresses = tidy(sources);
    const key = addresses.join();
    if (!this.byContent.has(key)) this.byContent.set(key, { name, addresses });
    return this.byContent.get(key)!.name;
  }

  all() {
    return [...this.byContent.values()];
  }
}
