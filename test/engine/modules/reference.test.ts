// docs/modules.md ends in a reference that is generated here. Run this test with -u to bring it up to date.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { writtenParams } from '../../../src/engine/language/syntax.ts';
import { modules } from '../../../src/engine/modules/index.ts';
import '../../../src/features/index.ts';

const PAGE = fileURLToPath(new URL('../../../docs/modules.md', import.meta.url));
const USES = { only: ' It is only a handler.', too: ' It may also be a handler.' };
const TYPES = { string: 'text', integer: 'number', boolean: '`true` or `false`', array: 'list' };

const names = Object.keys(modules).sort();
const schemaOf = (name) => z.toJSONSchema(z.object(writtenParams(name)), { io: 'input' });

function typeOf(field) {
  if (field.enum ?? field.const)
    return (field.enum ?? [field.const]).map((value) => `\`${value}\``).join(', ');
  if (field.type === 'integer' && field.maximum < Number.MAX_SAFE_INTEGER)
    return `${field.minimum} to ${field.maximum}`;
  return TYPES[field.type] ?? 'text';
}

function section(name) {
  const { properties, required = [] } = schemaOf(name);
  const rows = Object.entries(properties).map(([key, field]) => {
    // A default that passes through a transform is missing from the JSON Schema, so it is asked for.
    const fallback = writtenParams(name)[key].safeParse(undefined).data;
    const usual = required.includes(key) ? 'required' : fallback === undefined ? '' : `\`${fallback}\``;
    return `| \`${key}\` | ${typeOf(field)} | ${usual} | ${field.description} |`;
  });
  const table = ['| Parameter | Takes | Default | Meaning |', '| --- | --- | --- | --- |', ...rows].join(
    '\n',
  );
  return `### ${name}\n\n${modules[name].description}${USES[modules[name].handler] ?? ''}\n\n${table}\n`;
}

test.each(names)('%s describes each of its parameters', (name) => {
  const undescribed = Object.entries(schemaOf(name).properties).filter(([, field]) => !field.description);
  expect(undescribed.map(([key]) => key)).toEqual([]);
});

test('docs/modules.md is current', async () => {
  const [handwritten] = /^[^]*?<!-- Generated .*\n/.exec(readFileSync(PAGE, 'utf8'));
  const index = names.map((name) => `[${name}](#${name})`).join(', ');
  await expect([handwritten, `${index}\n`, ...names.map(section)].join('\n')).toMatchFileSnapshot(PAGE);
});
