// After a change to the language or to a module's parameters: npx vitest run test/engine/json-schema.test.ts -u
import { readdirSync, readFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import * as z from 'zod';
import { playbookFile, taskFile, writtenParams } from '../../src/engine/language/syntax.ts';
import { modules } from '../../src/engine/modules/index.ts';
import '../../src/features/index.ts';
import { asset } from '../../src/lib/assets.ts';

const toJson = (schema) => z.toJSONSchema(schema, { io: 'input', target: 'draft-7' });

/** A template can stand for any parameter, and for any member of a list. */
function orTemplate({ description, ...schema }) {
  const own = schema.items ? { ...schema, items: orTemplate(schema.items) } : schema;
  return { description, anyOf: [own, { $ref: '#/definitions/template' }] };
}

function tasksSchema() {
  const file = toJson(taskFile((module) => z.strictObject(writtenParams(module))));
  const task = file.properties.tasks.items;
  for (const [name, { description }] of Object.entries(modules)) {
    const { properties } = Object.assign(task.properties[name], { description });
    for (const key in properties) properties[key] = orTemplate(properties[key]);
  }
  task.oneOf = Object.keys(modules).map((name) => ({ required: [name] }));
  for (const list of Object.values(file.properties)) list.items = { $ref: '#/definitions/task' };
  return { ...file, definitions: { task, template: { type: 'string', pattern: '\\{\\{' } } };
}

const schemas = {
  playbook: { title: 'ocpgw-provision playbook', ...toJson(playbookFile) },
  tasks: { title: "ocpgw-provision role's tasks", ...tasksSchema() },
};

test.each(Object.keys(schemas))('inventory/%s.schema.json is current', async (name) => {
  const file = asset('inventory', `${name}.schema.json`);
  const text = await format(JSON.stringify(schemas[name]), {
    ...(await resolveConfig(file)),
    filepath: file,
  });
  await expect(text).toMatchFileSnapshot(file);
});

// Zod's reader cannot check a `required` that stands alone, so the choice of one module is left out here.
const { oneOf, ...task } = schemas.tasks.definitions.task;
const editor = z.fromJSONSchema({ ...schemas.tasks, definitions: { ...schemas.tasks.definitions, task } });
const read = (...path) => parse(readFileSync(asset(...path), 'utf8'));

test.each(readdirSync(asset('roles')))('an editor accepts the role %s', (role) => {
  expect(editor.safeParse(read('roles', role, 'tasks.yaml')).error).toBeUndefined();
});

test.each([
  ['file: { path: /f, source: logo.bin, mode: 644 }', true],
  [`loop: [a], check: { run: x, within: '{{item}}' }`, true],
  ['file: { path: /f, contnet: x }', false],
  ['file: { path: relative, content: x }', false],
  ['check: { run: x, within: soon }', false],
  ['register: x, check: { run: x }', false],
])('whether an editor accepts %s is %s', (text, accepted) => {
  expect(editor.safeParse(parse(`tasks: [{ name: t, ${text} }]`)).success).toBe(accepted);
});

test('an editor accepts the built-in playbook, and not a slip in it', () => {
  const playbook = z.fromJSONSchema(schemas.playbook);
  expect(playbook.safeParse(read('playbooks', 'gateway.yaml')).success).toBe(true);
  expect(playbook.safeParse({ role: ['gateway'] }).success).toBe(false);
});
