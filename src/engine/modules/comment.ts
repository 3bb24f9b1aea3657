import * as z from 'zod';
import { fileState } from '../../openbsd/files.ts';
import { changeFile, type Module, type ModuleContext, plannedFile } from './module.ts';
import { path } from './params.ts';

const PREFIX = '#ocpgw-adopted# ';

const params = z.strictObject({
  path: path.describe('The file.'),
  lines: z.array(z.int().positive()).describe('The numbers of the lines, from 1.'),
});

function editLines(context: ModuleContext, path: string, edit: (line: string, number: number) => string) {
  const found = plannedFile(context, path);
  if (!found) return [];
  const lines = found.content.toString('latin1').split('\n');
  const text = lines.map((line, index) => edit(line, index + 1)).join('\n');
  return changeFile(context, path, { ...found, content: Buffer.from(text, 'latin1') }, false, {});
}

export const comment: Module<z.infer<typeof params>, null> = {
  description: 'Comments out lines of yours, until it is removed.',
  params,
  facts: ({ path }) => [fileState(path)],
  apply: ({ path, lines }, context) =>
    editLines(context, path, (line, number) =>
      lines.includes(number) && !line.startsWith(PREFIX) ? PREFIX + line : line,
    ),
  resource: {
    id: ({ path }) => path,
    origin: () => null,
    // Line numbers change, so the lines are found again by their prefix.
    lasting: ({ path }) => ({ path, lines: [] }),
    remove: ({ path }, context) =>
      editLines(context, path, (line) => (line.startsWith(PREFIX) ? line.slice(PREFIX.length) : line)),
  },
};
