// After a change to the schema: npx vitest run test/inventory/json-schema.test.ts -u
import { readFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import * as z from 'zod';
import { inventorySchema } from '../../src/inventory/schema.ts';
import { IGNORED_KEYS } from '../../src/inventory/tidy.ts';
import { asset } from '../../src/lib/assets.ts';
import { example } from './examples.ts';

const file = asset('inventory', 'schema.json');
const schema = {
  title: 'ocpgw-provision inventory',
  ...z.toJSONSchema(inventorySchema, { io: 'input', target: 'draft-7' }),
  patternProperties: { [IGNORED_KEYS.source]: {} },
};

test('inventory/schema.json is current', async () => {
  const text = await format(JSON.stringify(schema), { ...(await resolveConfig(file)), filepath: file });
  await expect(text).toMatchFileSnapshot(file);
});

test.each(['compact', 'pair', 'single-node', 'full'])(
  'an editor accepts %s.yaml, and not a slip in it',
  (name) => {
    const editor = z.fromJSONSchema(schema);
    expect(editor.safeParse(parse(example(name))).error).toBeUndefined();
    expect(editor.safeParse(parse(example(name).replace('control-plane', 'boss'))).success).toBe(false);
    expect(editor.safeParse(parse(example(name).replace(/ +baseDomain.*\n/, ''))).success).toBe(false);
  },
);

test('docs/inventory.md names every key', () => {
  const manual = readFileSync(asset('docs', 'inventory.md'), 'utf8');
  const keys = new Set();
  JSON.stringify(schema, (key, value) => {
    if (key === 'properties') for (const name of Object.keys(value)) keys.add(name);
    return value;
  });
  expect([...keys].filter((key) => !new RegExp(`[\`.]${key}[\`.[]`).test(manual))).toEqual([]);
});
