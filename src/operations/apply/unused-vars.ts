import { mentions } from '../../engine/language/sources.ts';
import type { Inventory } from '../../inventory/schema.ts';
import { nearest } from '../../lib/nearest.ts';
import type { Play } from './play.ts';

/**
 * A warning for each variable that no role reads, as a misspelt one would leave a default in force.
 * It is no error, since a role may leave the playbook before its variables leave the inventory.
 */
export function unusedVars({ roles, ofInventory }: Play, { vars, gateways }: Inventory): string[] {
  if (!ofInventory) return [];
  const names = new Set(
    [vars, ...gateways.map((gateway) => gateway.vars)].flatMap((own) => Object.keys(own ?? {})),
  );
  const readers = roles.filter(
    ({ builtIn, templates }) => !builtIn || Object.keys(templates.overridden).length > 0,
  );
  const defaults = roles.flatMap((role) => Object.keys(role.defaults));
  return [...names]
    .filter((name) => !readers.some((role) => mentions(role, name)))
    .map((name) => {
      const near = nearest(name, defaults);
      return `no role uses the variable ${name}${near ? `; did you mean "${near}"?` : ''}`;
    });
}
