import { expect, test } from 'vitest';
import { readManifest, readStoredSecrets } from '../../src/engine/manifest.ts';
import { MANIFEST, SECRETS } from '../../src/transaction/store.ts';
import { holds, hostWith } from '../modules/host.ts';

const read = (text) => readManifest('gw1', hostWith([holds(MANIFEST, text)]).facts);

test('a gateway without a manifest has an empty one', () => {
  expect(readManifest('gw1', hostWith().facts)).toEqual({ history: [], tasks: [] });
});

test('a damaged manifest, and one from a later release, are refused', () => {
  expect(() => read('{"version": 1, "hist')).toThrow(/gw1:.*manifest.json: is damaged/);
  expect(() => read('{"version": 1, "history": []}')).toThrow('is damaged');
  expect(() => read('{"version": 2}')).toThrow('later release');
});

test('a damaged file of secrets is not quoted', () => {
  const { facts } = hostWith([holds(SECRETS, '{"version": 1, "secrets": {"a": hunter2}}')]);
  expect(() => readStoredSecrets('gw1', facts)).toThrow(/^(?![^]*hunter2)[^]*is damaged/);
});
