import * as z from 'zod';
import { Refusal } from '../../lib/errors.ts';
import { accounts, named, type User } from '../../openbsd/accounts.ts';
import {
  fingerprintOf,
  holdsKey,
  OPTION_NAMES,
  optionNames,
  OPTIONS,
  parsePublicKey,
} from '../../openbsd/authorized-keys.ts';
import { succeeds } from '../../openbsd/fact.ts';
import { type Attributes, directoryState, fileState } from '../../openbsd/files.ts';
import { sh } from '../../openbsd/shell.ts';
import { changeDirectory } from './directory.ts';
import { type Line, type LineOrigin, lineOrigin, setLine, unsetLine } from './lines.ts';
import { type Change, type Module, type ModuleContext, plannedFile } from './module.ts';
import { accountName, presence } from './params.ts';
import { noSuchAccount, plannedAccounts, plannedDirectory } from './planned.ts';
import { homeOf, type UserParams } from './user.ts';

const SSHD_CONFIG = '/etc/ssh/sshd_config';

const params = z.strictObject({
  user: accountName.describe('Whose `~/.ssh/authorized_keys` it is.'),
  key: z
    .string()
    .trim()
    .refine(
      parsePublicKey,
      'must be one whole public key as in a .pub file: its type, the key, and any comment',
    )
    .describe('The line of a `.pub` file.'),
  options: z
    .string()
    .regex(OPTIONS, {
      message: 'must be options of sshd(8), such as restrict,from="192.0.2.0/24"',
      abort: true,
    })
    .refine(
      (text) => optionNames(text).every((name) => OPTION_NAMES.includes(name)),
      `must be among: ${OPTION_NAMES.join(', ')}`,
    )
    .optional()
    .describe('Options of sshd(8), such as `restrict,from="192.0.2.0/24"`.'),
  state: presence.describe('`absent` revokes the key.'),
});
type Params = z.infer<typeof params>;
type Origin = LineOrigin & { madeDirectory: boolean };

const keyOf = ({ key }: Params) => parsePublicKey(key)!;
const directoryOf = (home: string) => `${home.replace(/\/$/, '')}/.ssh`;
const fileOf = (home: string) => `${directoryOf(home)}/authorized_keys`;
const isLinked = (home: string) => succeeds(sh`[ -L ${directoryOf(home)} ] || [ -L ${fileOf(home)} ]`);
const userOf = ({ user }: Params, context: ModuleContext) => named(plannedAccounts(context).users, user);

function lineOf(params: Params, { home }: User): Line {
  const key = keyOf(params);
  const text = [params.options, key.type, key.blob, key.comment].filter(Boolean).join(' ');
  return {
    path: fileOf(home),
    text: params.state === 'present' ? text : undefined,
    matches: (line) => holdsKey(line, key),
  };
}

/** The file is private, so the summary has to say what the diff would. */
function summarised(changes: Change[], params: Params, verb: string, caveat?: string): Change[] {
  const key = keyOf(params);
  const name = [fingerprintOf(key), key.comment].filter(Boolean).join(' ');
  const options = verb === 'authorize' && params.options ? ` with ${params.options}` : '';
  return changes.map((change) => ({
    ...change,
    summary: `${verb} key ${name} for ${params.user}${options}`,
    caveat,
  }));
}

/** Root must not write wherever a user's link leads. */
function refuseLinks({ home }: User, context: ModuleContext): void {
  if (!context.facts.get(isLinked(home))) return;
  throw new Refusal({
    place: `${context.name}:${fileOf(home)}`,
    cause: 'is reached through a symbolic link, which its user could point at any file',
    fix: 'put a plain directory and file there, or set the key in the real file with a `line` task',
  });
}

/** A key that sshd would ignore must not pass for one that works. */
function refuseIgnored({ name, home, uid }: User, context: ModuleContext): void {
  const config =
    plannedFile(context, SSHD_CONFIG)
      ?.content.toString()
      .split(/^\s*Match\s/im)[0] ?? '';
  const setting = (keyword: string) =>
    new RegExp(String.raw`^\s*${keyword}[\s=]+([^#\n]*)`, 'im').exec(config)?.[1];
  if (
    !/(^|[\s"]|%h\/)\.ssh\/authorized_keys([\s"]|$)/.test(
      setting('AuthorizedKeysFile') ?? '.ssh/authorized_keys',
    )
  ) {
    throw new Refusal({
      place: `${context.name}:${SSHD_CONFIG}`,
      cause: 'AuthorizedKeysFile does not name .ssh/authorized_keys, so sshd would not see the key',
      fix: 'set the key with a `line` task, in a file that it names',
    });
  }
  if (setting('StrictModes')?.trim().toLowerCase() === 'no') return;
  const states: [string, Attributes | undefined][] = [
    [home, plannedDirectory(context, home)],
    [directoryOf(home), plannedDirectory(context, directoryOf(home))],
    [fileOf(home), plannedFile(context, fileOf(home))],
  ];
  const problems = states.flatMap(([path, state]) =>
    state && (parseInt(state.mode, 8) & 0o022 || !['root', name, String(uid)].includes(state.owner))
      ? {
          place: `${context.name}:${path}`,
          cause: `has mode ${state.mode} and belongs to ${state.owner}, so sshd's StrictModes would ignore the keys of ${name}`,
          fix: sh`chown ${name} ${path}; chmod go-w ${path}`,
        }
      : [],
  );
  if (problems.length > 0) throw new Refusal(problems);
}

export const authorizedKey: Module<Params, Origin> = {
  description: `Lets one SSH key log in as a user, or revokes it. The user's other keys stay. A line that already holds the key is
replaced, and comes back on removal; so does a revoked key. It is refused where sshd would ignore the key: under
\`StrictModes\`, or with another \`AuthorizedKeysFile\`. It does not follow a symbolic link in the user's home.`,
  params,
  facts: () => [accounts, fileState(SSHD_CONFIG)],

  furtherFacts({ user }, { facts, tasks }) {
    const homes = [
      named(facts.get(accounts).users, user)?.home,
      ...tasks.map(({ module, params }) =>
        module === 'user' && (params as UserParams).name === user ? homeOf(params as UserParams) : undefined,
      ),
    ];
    return homes.flatMap((home) =>
      home
        ? [directoryState(home), directoryState(directoryOf(home)), fileState(fileOf(home)), isLinked(home)]
        : [],
    );
  },

  apply(params, context) {
    const user = userOf(params, context);
    if (!user && params.state === 'absent') return [];
    if (!user || !context.facts.has(isLinked(user.home))) throw noSuchAccount(context, 'user', params.user);
    refuseLinks(user, context);
    const ownership = { owner: user.name, group: user.group };
    const changes = setLine(lineOf(params, user), { mode: '0600', ...ownership }, context);
    if (params.state === 'absent') return summarised(changes, params, 'revoke');

    if (!plannedDirectory(context, user.home) || user.home === '/var/empty') {
      throw new Refusal({
        place: `${context.name}:${user.home}`,
        cause: `${user.name} has no home of its own to keep a key in`,
        fix: 'give the user a home',
      });
    }
    refuseIgnored(user, context);
    const directory = directoryOf(user.home);
    const missing = !plannedDirectory(context, directory);
    return [
      ...(missing ? changeDirectory(directory, undefined, { mode: '0700', ...ownership }) : []),
      ...summarised(changes, params, 'authorize'),
    ];
  },

  resource: {
    id: (params) => `${params.user} ${fingerprintOf(keyOf(params))}`,

    origin(params, context) {
      const user = userOf(params, context);
      if (!user || !context.facts.has(isLinked(user.home)))
        return { existed: false, unterminated: false, content: '', places: [], madeDirectory: false };
      const madeDirectory = params.state === 'present' && !plannedDirectory(context, directoryOf(user.home));
      return { ...lineOrigin(lineOf(params, user), context), madeDirectory };
    },

    remove(params, context, origin, keep) {
      const user = userOf(params, context);
      if (!user || keep) return [];
      refuseLinks(user, context);
      const changes = unsetLine(lineOf(params, user), origin, context);
      const directory = directoryOf(user.home);
      const caveat = `the key ${fingerprintOf(keyOf(params))} can log in as ${user.name} again, as it could before its task came`;
      return [
        ...(origin.places.length > 0
          ? summarised(changes, params, 'put back', caveat)
          : summarised(changes, params, 'remove')),
        ...(origin.madeDirectory
          ? changeDirectory(directory, plannedDirectory(context, directory), undefined)
          : []),
      ];
    },
  },
};
