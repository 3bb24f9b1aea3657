import * as z from 'zod';
import { type Block, putBlock, readBlock, removeBlock } from '../../openbsd/blocks.ts';
import { fileState } from '../../openbsd/files.ts';
import { markAgain, refuseStrays, setApart } from '../../openbsd/unmarked.ts';
import { changeFile, type Module, plannedFile } from './module.ts';
import { mode, path, script, word } from './params.ts';
import { comingSample, editSample, validatedLate } from './samples.ts';
import { fillSecrets, holdsSecret } from './secrets.ts';

const params = z.strictObject({
  path: path.describe('The file. It is created if it is missing.'),
  content: z
    .string()
    .refine((text) => !/^\s*# (BEGIN|END) ocpgw/m.test(text), 'must not hold a marker')
    .describe('The lines, unless `template` gives them.'),
  position: z.enum(['top', 'bottom']).default('bottom').describe('Where a new block goes.'),
  before: z
    .string()
    .optional()
    .describe('A new block goes above the first line that equals this, or else at the top.'),
  pinned: z
    .boolean()
    .optional()
    .describe('Also moves a block that stands below `before`, or away from `position`.'),
  marker: word.optional().describe('Names a further block in the same file: `# BEGIN ocpgw NAME`.'),
  mode: mode.default('0644').describe('For a file that has to be created.'),
  validate: script.optional().describe('A script that [checks the file](#validators), which is `$1`.'),
  keep: z.string().optional().describe('The text to leave in the place of the block when `keepIf` holds.'),
});
export type BlockParams = z.infer<typeof params>;

export interface BlockOrigin {
  existed: boolean;
}

const asBytes = (text: string) => Buffer.from(text).toString('latin1');
const blockOf = (gateway: string, { path, marker }: BlockParams): Block => ({
  place: `${gateway}:${path}`,
  marker,
});

function withMarkers(text: string, gateway: string, params: BlockParams, origin?: BlockOrigin): string {
  return markAgain(text, blockOf(gateway, params), asBytes(params.content), origin?.existed === false);
}

/** A file's text as a survey should read it, if this block has lost its markers. */
export function forSurvey(text: string, gateway: string, params: BlockParams, origin?: BlockOrigin): string {
  return setApart(text, blockOf(gateway, params), asBytes(params.content), origin?.existed === false);
}

export const block: Module<BlockParams, BlockOrigin> = {
  description: `Owns the lines between \`# BEGIN ocpgw\` and \`# END ocpgw\` in a file that stays yours. A block that exists stays
where it is, unless it is pinned. Removal takes out the block, and the file too if the task made it and nothing else is in it.`,
  params,
  facts: ({ path }) => [fileState(path)],

  apply(params, context) {
    const recorded = context.recorded as { params: BlockParams; origin: BlockOrigin } | undefined;
    const { path, content, position, before, pinned, mode } = params;
    const ours = blockOf(context.name, params);
    if (comingSample(context, path)) {
      const text = putBlock('', ours, fillSecrets(content, context.secrets), { position });
      return validatedLate([editSample(path, 'our block', { text, position, before })], params, context);
    }
    const found = plannedFile(context, path);
    const original = found?.content.toString('latin1') ?? '';
    const marked = withMarkers(original, context.name, recorded?.params ?? params, recorded?.origin);
    if (readBlock(marked, ours) === undefined)
      refuseStrays(marked, ours, asBytes((recorded?.params ?? params).content));
    // A rollback to before a block was pinned takes it back to where it stood then.
    const unpinned = recorded?.params.pinned && !pinned && recorded.params.before !== before;
    const text = putBlock(
      unpinned ? removeBlock(marked, ours) : marked,
      ours,
      asBytes(fillSecrets(content, context.secrets)),
      {
        position,
        before: before || undefined,
        pinned,
        keepUnterminated: path.startsWith('/etc/hostname.'),
      },
    );
    const attributes = found ?? { target: path, mode, owner: 'root', group: 'wheel' };
    const after = { ...attributes, content: Buffer.from(text, 'latin1') };
    // A restore could not tell unmarked lines of ours from the owner's.
    const changes = changeFile(
      context,
      path,
      after,
      holdsSecret(content),
      marked === original ? {} : undefined,
    );
    return validatedLate(changes, params, context);
  },

  resource: {
    id: ({ path, marker }) => (marker ? `${path} ${marker}` : path),
    // Use the file as the run found it, because one that an earlier block has just created is not the owner's.
    origin: ({ path }, { facts }) => ({ existed: facts.get(fileState(path)) !== undefined }),

    remove(params, context, origin, keep) {
      const { path, content } = params;
      const found = plannedFile(context, path);
      if (!found) return [];
      const ours = blockOf(context.name, params);
      const original = found.content.toString('latin1');
      const marked = withMarkers(original, context.name, params, origin);
      refuseStrays(marked, ours, asBytes(content));
      const left = keep ? (params.keep ?? '') : '';
      const text = removeBlock(marked, ours, asBytes(left));
      const after =
        text === '' && !origin.existed ? undefined : { ...found, content: Buffer.from(text, 'latin1') };
      return changeFile(
        context,
        path,
        after,
        holdsSecret(content),
        marked === original ? { left } : undefined,
      );
    },
  },
};
