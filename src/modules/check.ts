import { z } from 'zod';
import { sh } from '../openbsd/shell.ts';
import { guard } from './command.ts';
import type { Module } from './module.ts';
import { script } from './params.ts';

const params = z.strictObject({
  run: script,
  within: z.number().int().min(0).max(600).default(0),
  given: script.optional(),
});

export const check: Module<z.infer<typeof params>> = {
  params,
  facts: ({ given }) => (given === undefined ? [] : [guard(given)]),
  apply({ run, within, given }, { facts }) {
    if (given !== undefined && !facts.get(guard(given))) return [];
    return [{ summary: 'verify', run: sh`within ${within} ${run}`, waits: within }];
  },
};
