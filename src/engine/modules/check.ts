import * as z from 'zod';
import { sh } from '../../openbsd/shell.ts';
import type { Module } from './module.ts';
import { script } from './params.ts';

const params = z.strictObject({
  run: script.describe('A script that succeeds when all is well.'),
  within: z.number().int().min(0).max(600).default(0).describe('For how many seconds it is tried again.'),
});

export const check: Module<z.infer<typeof params>> = {
  description: `Verifies a change. It runs after all changes, and only if there were any. If it fails, the run is restored, and what it
printed is the cause. What it prints on success is shown as a note.`,
  params,
  facts: () => [],
  apply: ({ run, within }) => [{ summary: 'verify', run: sh`within ${within} ${run}`, waits: within }],
};
