import * as z from 'zod';
import { isOurFile } from '../../openbsd/config/sources.ts';
import { type Attributes, fileState } from '../../openbsd/files.ts';
import { changeFile, type Module, plannedFile } from './module.ts';
import { mode, ownership, path, script } from './params.ts';
import { dropSample, validatedLate } from './samples.ts';
import { fillSecrets, holdsSecret } from './secrets.ts';

const params = z.strictObject({
  path: path.describe('The file. Its directory must exist.'),
  content: z.string().describe('Its text, unless `template` or `source` gives that.'),
  encoding: z.literal('base64').optional().describe('Set by `source`, whose bytes need not be text.'),
  mode: mode
    .default('0644')
    .describe('Its permissions, in octal. With a secret variable in it, the default is `0600`.'),
  ...ownership,
  validate: script.optional().describe('A script that [checks the file](#validators), which is `$1`.'),
});

/** The file that ours replaced, with its content in base64. */
type Origin = (Attributes & { content: string }) | null;

export const file: Module<z.infer<typeof params>, Origin> = {
  description: 'Owns a whole file. One that was there before comes back on removal.',
  params,
  facts: ({ path }) => [fileState(path)],

  apply({ path, content, encoding, mode, owner, group, validate }, context) {
    const target = plannedFile(context, path)?.target ?? path;
    const bytes = Buffer.from(fillSecrets(content, context.secrets), encoding);
    const changes = changeFile(
      context,
      path,
      { target, content: bytes, mode, owner, group },
      holdsSecret(content),
    );
    return [...dropSample(context, path), ...validatedLate(changes, { path, validate }, context)];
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
