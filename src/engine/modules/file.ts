import * as z from 'zod';
import { isOurFile } from '../../openbsd/config/sources.ts';
import { type Attributes, fileState } from '../../openbsd/files.ts';
import { changeFile, type Module, plannedFile } from './module.ts';
import { mode, ownership, path, script } from './params.ts';
import { fillSecrets, holdsSecret } from './secrets.ts';

const params = z.strictObject({
  path,
  content: z.string(),
  // Set by a task's `source`, whose bytes need not be text.
  encoding: z.literal('base64').optional(),
  mode: mode.default('0644'),
  ...ownership,
  validate: script.optional(),
});

/** The file that ours replaced, with its content in base64. */
type Origin = (Attributes & { content: string }) | null;

export const file: Module<z.infer<typeof params>, Origin> = {
  params,
  facts: ({ path }) => [fileState(path)],

  apply({ path, content, encoding, mode, owner, group }, context) {
    const target = plannedFile(context, path)?.target ?? path;
    const bytes = Buffer.from(fillSecrets(content, context.secrets), encoding);
    return changeFile(context, path, { target, content: bytes, mode, owner, group }, holdsSecret(content));
  },

  resource: {
    id: ({ path }) => path,

    origin({ path }, context) {
      const found = plannedFile(context, path);
      if (!found || isOurFile(found.content.toString())) return null;
      const { mode, owner, group, content } = found;
      return { mode, owner, group, content: content.toString('base64') };
    },

    remove({ path, content }, context, origin, keep) {
      if (keep) return [];
      const target = plannedFile(context, path)?.target ?? path;
      const after = origin
        ? { ...origin, target, content: Buffer.from(origin.content, 'base64') }
        : undefined;
      return changeFile(context, path, after, holdsSecret(content));
    },
  },
};
