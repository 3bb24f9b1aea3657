import { expect, test } from 'vitest';
import { formatInventory } from '../../../src/inventory/format.ts';
import { parseInventory } from '../../../src/inventory/read.ts';
import { withoutDefaults } from '../../../src/operations/review/pull.ts';
import { example } from '../../inventory/examples.ts';

const examples = ['compact', 'full', 'pair', 'single-node'];

test.each(examples)('%s comes back the same, without its defaults spelled out', (name) => {
  const applied = parseInventory(example(name), name);
  const text = formatInventory(withoutDefaults(applied));
  expect(parseInventory(text, name)).toEqual(applied);
  expect(text).not.toMatch(/drained: false|idleTimeout: 86400|shards: \[\]/);
});
