import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { modules } from '../../src/engine/modules/index.ts';
import { readManifest, readStoredSecrets } from '../../src/engine/plan/manifest.ts';
import { MANIFEST, SECRETS } from '../../src/engine/plan/store.ts';
import { checkInventory } from '../../src/inventory/check.ts';
import { holds, hostWith } from './modules/host.ts';

const read = (text) => readManifest('gw1', hostWith([holds(MANIFEST, text)]).facts);

test('a gateway without a manifest has an empty one', () => {
  expect(readManifest('gw1', hostWith().facts)).toEqual({ history: [], tasks: [] });
});

test('a damaged manifest, and one from a later release, are refused', () => {
  expect(() => read('{"version": 1, "hist')).toThrow(/gw1:.*manifest.json: is damaged/);
  expect(() => read('{"version": 1, "history": []}')).toThrow('is damaged');
  expect(() => read('{"version": 99}')).toThrow('later release');
});

const task = (role, params) => ({
  role,
  name: 't',
  module: 'directory',
  params,
  handler: false,
  notify: [],
  tags: [],
});
const stored = (...tasks) => JSON.stringify({ version: 2, history: [], tasks });

test('stored parameters that their module would refuse are damage', () => {
  expect(() => read(stored(task('pf', { path: '/etc/../root' })))).toThrow(
    /damaged[^]*tasks\[0\].params.path/,
  );
});

test("an older manifest's playbook was the built-in one, so the user's roles are not in it", () => {
  expect(read(stored(task('pf', { path: '/a' }), task('motd', { path: '/b' }))).playbookRoles).toEqual([
    'pf',
  ]);
});

test('a damaged file of secrets is not quoted', () => {
  const { facts } = hostWith([holds(SECRETS, '{"version": 1, "secrets": {"a": hunter2}}')]);
  expect(() => readStoredSecrets('gw1', facts)).toThrow(/^(?![^]*hunter2)[^]*is damaged/);
});

// As gateways hold them. Add a folder for each new version, and never change an old one.
test.each(['1/manifest.single.json', '1/manifest.pair.json'])('the stored %s opens whole', (name) => {
  const text = readFileSync(new URL(`../fixtures/stored/${name}`, import.meta.url), 'utf8');
  const { version, ...stored } = JSON.parse(text);
  const manifest = read(text);
  expect(manifest).toMatchObject({ ...stored, release: '0.1.0' });
  expect(checkInventory(manifest.inventory)).toMatchObject(stored.inventory);
  expect(manifest.tasks.length).toBeGreaterThan(20);
  // Modules get these as they are, so a new parameter with a default needs a migration.
  for (const { module, params } of manifest.tasks)
    expect(modules[module].params.parse(params)).toEqual(params);
});
