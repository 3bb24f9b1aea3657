import * as z from 'zod';
import { accounts } from '../../openbsd/accounts.ts';
import { type Block, inBlocks, putBlock, readBlock, removeBlock, splitLines } from '../../openbsd/blocks.ts';
import { escapeCommand, HEADER, LONGEST_COMMAND, scheduleFault, SPOOL } from '../../openbsd/crontab.ts';
import { fileState } from '../../openbsd/files.ts';
import { changeFile, type Module, type ModuleContext, plannedFile } from './module.ts';
import { accountName, oneLine, word } from './params.ts';
import { requireAccount } from './planned.ts';

const fits = (command: string) => Buffer.byteLength(escapeCommand(command)) <= LONGEST_COMMAND;

const params = z.strictObject({
  name: word.describe("Tells the job from the user's others."),
  user: accountName.default('root').describe('Whose crontab it goes in.'),
  schedule: z
    .string()
    .superRefine((text, context) => {
      const message = scheduleFault(text);
      if (message) context.addIssue({ code: 'custom', message });
    })
    .describe("The five fields of crontab(5), such as `'~ 4 * * *'`, or a word such as `'@daily'`."),
  command: z
    .string()
    .trim()
    .min(1)
    .pipe(oneLine)
    .refine((text) => !text.startsWith('-'), 'must not start with a flag: give that in `flags`')
    .refine(fits, `must be at most ${LONGEST_COMMAND} bytes, as cron drops the rest`)
    .describe('One line for sh. A `%` reaches the shell as it is.'),
  flags: z
    .string()
    .regex(/^-?(?!.*(.).*\1)[nqs]+$/, 'must be any of the letters n, q and s, once each')
    .optional()
    .describe('Any of `n` (mail only on failure), `q` (do not log) and `s` (one instance at a time).'),
});
type Params = z.infer<typeof params>;

const tabOf = ({ user }: Params) => `${SPOOL}/${user}`;
const blockOf = (params: Params, { name }: ModuleContext): Block => ({
  place: `${name}:${tabOf(params)}`,
  marker: params.name,
});
const entryOf = ({ schedule, flags }: Params, command: string) =>
  [schedule.trim(), flags?.replace(/^-?/, '-'), command].filter(Boolean).join(' ');
const squeezed = (line: string) => line.trim().replace(/[ \t]+/g, ' ');

export const cron: Module<Params, { existed: boolean }> = {
  description: `Keeps one job in a user's crontab, as a [block](#block) marked with the job's name. The rest of the crontab
stays yours, and \`crontab -e\` works as before. cron takes up a change within a minute. A job that is there already, word for
word, stays yours and is not added again. An undo does not take back what a job has done.`,
  params,
  facts: (params) => [accounts, fileState(tabOf(params))],

  apply(params, context) {
    const { name, user } = params;
    requireAccount(context, 'user', user);
    const [path, ours] = [tabOf(params), blockOf(params, context)];
    const entry = Buffer.from(entryOf(params, escapeCommand(params.command))).toString('latin1');
    const found = plannedFile(context, path);
    const original = found?.content.toString('latin1') ?? '';
    const lines = splitLines(original);
    const marked = inBlocks(lines);
    const isNew = readBlock(original, ours) === undefined;
    if (isNew && lines.some((line, at) => !marked[at] && squeezed(line) === squeezed(entry))) return [];

    // cron ignores a last line that has no newline.
    const text = putBlock(original, ours, entry, { position: 'bottom', keepUnterminated: true });
    const hidesMarker = /^(#.*\n){0,2}# BEGIN ocpgw/.test(text);
    const content = Buffer.from(hidesMarker ? HEADER + text : text, 'latin1');
    // cron passes over a crontab with any other mode, owner or group.
    const after = {
      target: path,
      content,
      mode: '0600',
      owner: found?.owner === 'root' ? 'root' : user,
      group: 'crontab',
    };
    const summary = `${isNew ? 'add' : 'set'} cron job ${name} of ${user}: ${entryOf(params, params.command)}`;
    return changeFile(context, path, after, false, {}).map((change) => ({
      ...change,
      summary,
    }));
  },

  resource: {
    id: ({ user, name }) => `${user} ${name}`,
    origin: (params, { facts }) => ({ existed: facts.get(fileState(tabOf(params))) !== undefined }),

    remove(params, context, origin, keep) {
      const found = plannedFile(context, tabOf(params));
      if (!found || keep) return [];
      const rest = removeBlock(found.content.toString('latin1'), blockOf(params, context));
      const text =
        rest.startsWith(HEADER) && !rest.includes('# BEGIN ocpgw') ? rest.slice(HEADER.length) : rest;
      const isEmpty = /^((#.*\n){3})?$/.test(rest);
      const after =
        isEmpty && !origin.existed
          ? undefined
          : { ...found, content: Buffer.from(origin.existed ? text : rest, 'latin1') };
      const summary = `remove cron job ${params.name} of ${params.user}`;
      return changeFile(context, tabOf(params), after, false, {}).map((change) => ({
        ...change,
        summary,
      }));
    },
  },
};
