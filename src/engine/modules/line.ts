import * as z from 'zod';
import { Refusal } from '../../lib/errors.ts';
import { fileState } from '../../openbsd/files.ts';
import { type Line, type LineOrigin, lineOrigin, originIn, setLine, unsetLine } from './lines.ts';
import { asApplied, type Module, type ModuleContext } from './module.ts';
import { mode, oneLine, path, presence, script } from './params.ts';
import { comingSample, editSample, validatedLate } from './samples.ts';
import { fillSecrets, holdsSecret } from './secrets.ts';

function isPattern(text: string): boolean {
  try {
    // JavaScript would read a POSIX class as a list of its letters.
    return !new RegExp(text).source.includes('[:');
  } catch {
    return false;
  }
}

const params = z
  .strictObject({
    path: path.describe('The file. It is created if it is missing.'),
    line: oneLine
      .refine((text) => text.trim() !== '', 'must not be blank')
      .refine((text) => !/^\s*# (BEGIN|END) ocpgw/.test(text), 'must not be a marker')
      .optional()
      .describe('The whole line.'),
    match: oneLine
      .min(1)
      .refine(
        isPattern,
        String.raw`must be a regular expression, with \s and the like in place of [[:space:]]`,
      )
      .optional()
      .describe('A regular expression that finds the line to replace, or the lines to take out.'),
    before: oneLine
      .optional()
      .describe(
        'A new line goes above the first line that equals this, or else at the top. Without it, a new line goes at the bottom.',
      ),
    state: presence.describe('`absent` takes out every line that equals `line` or that `match` finds.'),
    mode: mode
      .optional()
      .describe('For a file that has to be created: `0644`, or `0600` if the line holds a secret.'),
    validate: script.optional().describe('A script that [checks the file](#validators), which is `$1`.'),
  })
  .refine(({ line, match, state }) => line !== undefined || (state === 'absent' && match !== undefined), {
    path: ['line'],
    message: 'is needed, unless `match` is given with `state: absent`',
  });
type Params = z.infer<typeof params>;

/** `sample` is the package's example, for a file that came with the same run as the line. */
type Origin = LineOrigin & { sample?: string | undefined };

function lineOf(
  { path, line, match, before, state }: Params,
  context: ModuleContext,
): Line & { exact?: string } {
  const text = line && fillSecrets(line, context.secrets);
  if (text && /[\r\n]/.test(text))
    throw new Refusal({
      place: path,
      cause: `the secret in "${line}" has several lines`,
      fix: 'use a `block`',
    });
  const pattern = match === undefined ? undefined : new RegExp(match);
  return {
    path,
    text: state === 'present' ? text : undefined,
    ...(text && { exact: text }),
    matches: (each) => each.trimEnd() === text?.trimEnd() || pattern?.test(each) === true,
    before,
    secret: holdsSecret(line ?? ''),
  };
}

export const line: Module<Params, Origin> = {
  description: `Sets or takes out one line of a file that stays yours. Prefer \`block\` where the file takes comments and
no line of yours has to go. A \`match\` that finds several lines to replace is refused. Removal gives back the lines that
were replaced or taken out, unless you have set that line to something else since.`,
  params,
  facts: ({ path }) => [fileState(path)],
  furtherFacts: (_, { origin }) => (origin?.sample ? [fileState(origin.sample)] : []),

  apply(params, context) {
    const wanted = lineOf(params, context);
    const { path, match, before, state, mode = wanted.secret ? '0600' : '0644' } = params;
    if (comingSample(context, path)) {
      const position = state === 'absent' ? state : 'bottom';
      const edit = { text: wanted.exact ? `${wanted.exact}\n` : '', match, before, position } as const;
      return validatedLate(
        [editSample(path, params.line ?? `lines that match ${match}`, edit)],
        params,
        context,
      );
    }
    // The line that this task last wrote is its own, even if `match` does not find it.
    const previous = context.recorded?.params as Params | undefined;
    const last = previous?.state === 'present' ? lineOf(previous, asApplied(context)).text : undefined;
    const matches = (each: string) => wanted.matches(each) || each.trimEnd() === last?.trimEnd();
    const secret = wanted.secret || holdsSecret(previous?.line ?? '');
    const changes = setLine({ ...wanted, matches, secret }, { mode, owner: 'root', group: 'wheel' }, context);
    return validatedLate(changes, params, context);
  },

  resource: {
    id: ({ path, line, match }) => `${path} ${match ?? line}`,
    // A line that leaves goes first, or a new task could take it for the owner's.
    claims: ({ path }) => [`the lines of ${path}`],
    origin: (params, context) => ({
      ...lineOrigin(lineOf(params, context), context),
      sample: comingSample(context, params.path),
    }),

    remove(params, context, origin, keep) {
      if (keep) return [];
      const wanted = lineOf(params, asApplied(context));
      const sample = origin.sample ? context.facts.get(fileState(origin.sample)) : undefined;
      return unsetLine(wanted, sample ? originIn(sample.content, wanted) : origin, context);
    },
  },
};
