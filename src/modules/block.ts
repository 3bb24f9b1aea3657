import { z } from 'zod';
import { putBlock, removeBlock } from '../openbsd/blocks.ts';
import { fileState } from '../openbsd/files.ts';
import { changeFile, type Module, plannedFile } from './module.ts';
import { mode, path, script, word } from './params.ts';
import { fillSecrets, holdsSecret } from './secrets.ts';

const params = z.strictObject({
  path,
  content: z.string().refine((text) => !/^\s*# (BEGIN|END) ocpgw/m.test(text), 'must not hold a marker'),
  position: z.enum(['top', 'bottom']).default('bottom'),
  before: z.string().optional(),
  pinned: z.boolean().optional(),
  marker: word.optional(),
  mode: mode.default('0644'),
  validate: script.optional(),
  keep: z.string().optional(),
});

const asBytes = (text: string) => Buffer.from(text).toString('latin1');

export const block: Module<z.infer<typeof params>, { existed: boolean }> = {
  params,
  facts: ({ path }) => [fileState(path)],

  apply({ path, content, position, before, pinned, marker, mode }, host) {
    const found = plannedFile(host, path);
    const text = putBlock(
      found?.content.toString('latin1') ?? '',
      { place: `${host.name}:${path}`, marker },
      asBytes(fillSecrets(content, host.secrets)),
      { position, before: before || undefined, pinned, keepUnterminated: path.startsWith('/etc/hostname.') },
    );
    const attributes = found ?? { target: path, mode, owner: 'root', group: 'wheel' };
    return changeFile(
      host,
      path,
      { ...attributes, content: Buffer.from(text, 'latin1') },
      holdsSecret(content),
    );
  },

  resource: {
    id: ({ path, marker }) => (marker ? `${path} ${marker}` : path),
    // As the run found it: a file that an earlier block has just made is not the owner's.
    origin: ({ path }, { facts }) => ({ existed: facts.get(fileState(path)) !== undefined }),

    remove({ path, content, marker, keep: kept = '' }, host, { existed }, keep) {
      const found = plannedFile(host, path);
      if (!found) return [];
      const place = `${host.name}:${path}`;
      const text = removeBlock(
        found.content.toString('latin1'),
        { place, marker },
        keep ? asBytes(kept) : '',
      );
      const after = text === '' && !existed ? undefined : { ...found, content: Buffer.from(text, 'latin1') };
      return changeFile(host, path, after, holdsSecret(content));
    },
  },
};
