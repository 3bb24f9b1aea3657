import { distinctSources } from '../../../lib/address.ts';

/** One value, or several in braces, as a rule takes them. pf has no empty list. */
export function pfList(values: (string | number)[]): string {
  const distinct = [...new Set(values)];
  return distinct.length > 1 ? `{ ${distinct.join(' ')} }` : distinct.join();
}

/** PF_TABLE_NAME_SIZE, less the final NUL. */
const LONGEST_NAME = 31;

/** One anchor's tables. Equal lists share one, under the first name that they were given. */
export class Tables {
  private readonly byContent = new Map<string, { name: string; addresses: string[] }>();
  private readonly prefix: string;

  /** pfctl warns of a table that has a namesake in another anchor, so a second anchor needs a prefix. */
  constructor(prefix = '') {
    this.prefix = prefix;
  }

  nameOf(sources: string[], name: string): string {
    const addresses = distinctSources(sources);
    const key = addresses.join();
    if (!this.byContent.has(key)) this.byContent.set(key, { name: this.unused(name), addresses });
    return this.byContent.get(key)!.name;
  }

  all() {
    return [...this.byContent.values()];
  }

  private unused(wanted: string): string {
    const taken = new Set(this.all().map(({ name }) => name));
    for (let number = 1; ; number++) {
      const suffix = number > 1 ? `_${number}` : '';
      const name = `${this.prefix}${wanted}`.slice(0, LONGEST_NAME - suffix.length) + suffix;
      if (!taken.has(name)) return name;
    }
  }
}

/** The tables of the anchors "ocpgw" and "ocpgw-last". */
export interface AnchorTables {
  first: Tables;
  last: Tables;
}
