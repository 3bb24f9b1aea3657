import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { loadPlaybook } from '../../src/engine/language/playbook.ts';
import { renderTasks } from '../../src/engine/language/render.ts';

/** The tasks of these roles, given as the text of their task files, without the built-in recovery role. */
export function tasksOf(roles, variables = {}, files = {}, options = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'playbook-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const all = {
    'site.yaml': `roles: [${Object.keys(roles).join(', ')}]`,
    ...Object.fromEntries(Object.entries(roles).map(([name, text]) => [`roles/${name}/tasks.yaml`, text])),
    ...files,
  };
  for (const [name, text] of Object.entries(all)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return renderTasks(
    loadPlaybook(join(folder, 'site.yaml'), join(folder, 'templates')),
    variables,
    options,
  ).slice(1);
}
