import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { checkInventory } from '../../../src/inventory/check.ts';
import { loadPlay } from '../../../src/operations/apply/play.ts';
import { stateAfter } from '../../../src/operations/apply/sync-state.ts';
import { baseOf, ownRoleWarnings } from '../../../src/operations/sync/base.ts';
import { example } from '../../inventory/examples.ts';

test("sync runs the user's roles only while their files are as last applied", () => {
  const folder = mkdtempSync(join(tmpdir(), 'sync-roles-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [path, tasks] = [join(folder, 'inventory.yaml'), join(folder, 'roles/motd/tasks.yaml')];
  mkdirSync(join(folder, 'roles/motd'), { recursive: true });
  writeFileSync(join(folder, 'site.yaml'), 'roles: [gateway, motd]');
  writeFileSync(join(folder, 'once.yaml'), 'roles: [motd]');
  writeFileSync(tasks, 'tasks: []');
  const data = { ...parse(example('compact')), playbook: 'site.yaml' };
  data.clusters[0].sync = { nodes: {} };
  const inventory = checkInventory(data);

  let sync;
  const apply = (play) =>
    (sync = stateAfter(sync, { recorded: inventory, followsRecorded: true, play, clusters: {} }));
  function round() {
    const manifest = { inventory, sync, history: [], tasks: [{ role: 'motd' }] };
    const session = { gateway: 'gw1', state: { manifest, secrets: {} } };
    const { play } = baseOf([session], false, path);
    apply(play);
    return [play.roles.some(({ name }) => name === 'motd'), ownRoleWarnings(session, sync, play).length];
  }

  apply(loadPlay(path, {}, inventory));
  expect(round()).toEqual([true, 0]);
  writeFileSync(tasks, 'tasks: [{ name: Edited, check: { run: x } }]');
  expect(round()).toEqual([false, 1]);
  rmSync(tasks);
  expect(round()).toEqual([false, 1]);
  writeFileSync(tasks, 'tasks: []');
  expect(round()).toEqual([true, 0]);
  apply(loadPlay(path, { playbook: join(folder, 'once.yaml') }, inventory));
  expect(round()).toEqual([false, 1]);
});
