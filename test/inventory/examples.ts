import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { asset } from '../../src/lib/assets.ts';
import { Refusal } from '../../src/lib/errors.ts';

export const example = (name) => readFileSync(asset('inventory', `${name}.yaml`), 'utf8');

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'ocpgw-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return (name) => join(folder, name);
}

/** The problems that a call refuses with. */
export function problemsOf(call) {
  try {
    call();
  } catch (error) {
    if (error instanceof Refusal) return error.problems;
    throw error;
  }
  throw new Error('it was not refused');
}
