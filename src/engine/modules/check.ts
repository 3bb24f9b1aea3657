import * as z from 'zod';
import { sh } from '../../openbsd/shell.ts';
import type { Module } from './module.ts';
import { script } from './params.ts';

const params = z.strictObject({
  run: script,
  within: z.number().int().min(0).max(600).default(0),
});

export const check: Module<z.infer<typeof params>> = {
  params,
  facts: () => [],
  apply: ({ run, within }) => [{ summary: 'verify', run: sh`within ${within} ${run}`, waits: within }],
};
