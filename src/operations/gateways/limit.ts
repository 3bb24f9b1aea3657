import type { Gateway, Inventory } from '../../inventory/schema.ts';
import { Refusal } from '../../lib/errors.ts';

/** `limit` is a list of names with commas between them. */
export function chosenGateways({ gateways }: Inventory, limit: string | undefined): Gateway[] {
  const names = limit?.split(',').map((name) => name.trim().toLowerCase());
  const unknown = names?.find((name) => !gateways.some((gateway) => gateway.name === name));
  if (unknown === undefined) return gateways.filter(({ name }) => names?.includes(name) ?? true);
  const fix = `give --limit one of: ${gateways.map(({ name }) => name).join(', ')}`;
  throw new Refusal({ cause: `the inventory has no gateway "${unknown}"`, fix });
}
