import * as z from 'zod';

export const editSchema = z.object({
  path: z.string(),
  before: z.string().optional(),
  after: z.string().optional(),
  operator: z.string(),
  command: z.string(),
  when: z.string(),
  run: z.string(),
});

/** One run's change to one field of the inventory. A value is missing if the field was added or removed. */
export type Edit = z.infer<typeof editSchema>;
