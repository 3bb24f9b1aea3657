// The files that roles are made of.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Role } from './role.ts';

/** Their paths from `directory`, in order. */
export function filesUnder(directory: string): string[] {
  if (!existsSync(directory)) return [];
  return readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .filter((name) => statSync(join(directory, name), { throwIfNoEntry: false })?.isFile())
    .sort();
}

/** Whether a word stands anywhere in a role's tasks, defaults or templates. */
export function mentions({ directory, templates }: Role, word: string): boolean {
  const texts = filesUnder(directory)
    .filter((file) => !file.startsWith('files/'))
    .map((file) => readFileSync(join(directory, file), 'utf8'));
  return [...texts, ...Object.values(templates.overridden)].some((text) => text.split(/\W+/).includes(word));
}

/** Changes with the order of the roles, and with any task, default, template, override or file of theirs. */
export function digestOfRoles(roles: Role[]): string {
  const sha256 = (content: Buffer | string) => createHash('sha256').update(content).digest('hex');
  const parts = roles.map(({ name, directory, templates }) => [
    name,
    templates.overridden,
    filesUnder(directory)
      .filter((file) => /^((tasks|defaults)\.yaml|files\/.+|templates\/[^.].*(?<!~))$/.test(file))
      .map((file) => [file, sha256(readFileSync(join(directory, file)))]),
  ]);
  return sha256(JSON.stringify(parts));
}
