// A handler that brings the running unbound into line with its files, and keeps what was added to it at run time.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import * as z from 'zod';
import type { Change, FileChange, Module, ModuleContext } from '../../engine/modules/module.ts';
import { service } from '../../engine/modules/service.ts';
import { asset } from '../../lib/assets.ts';
import { readOwner } from '../../openbsd/config/owner.ts';
import { readable, systemFiles } from '../../openbsd/config/sources.ts';
import type { FileState } from '../../openbsd/files.ts';
import { interfaces } from '../../openbsd/ifconfig.ts';
import { sh } from '../../openbsd/shell.ts';
import {
  enclosing,
  type Local,
  localOf,
  type Option,
  optionsIn,
  PLAIN_VIEW_NAME,
  serverOptions,
  unboundConf,
  type UnboundConf,
  unboundFiles,
} from './conf.ts';

const params = z.strictObject({
  action: z
    .enum(['restart', 'reload', 'update'])
    .describe(
      '`update` changes our names in the running daemon if nothing else has changed, and else reloads.',
    ),
});

/** Our files of names: the server's, and one for each view that we serve. */
const NAMES_FILE = /^\/var\/unbound\/etc\/ocpgw(?:-view-(.+))?\.conf$/;
const NAME_OPTIONS = ['local-zone', 'local-data', 'local-data-ptr'];

/** What unbound.sh calls the names outside every view. */
const SERVER = '@';

/** The options of a changed file: those that only its old text has, only its new text, and both. */
interface Difference {
  scope: string;
  old: Option[];
  new: Option[];
  both: Option[];
}

function differenceOf({ path, before, after }: FileChange): Difference {
  const linesOf = (file: FileState | undefined) => file?.content.toString('latin1').split('\n') ?? [];
  const [was, is] = [new Set(linesOf(before)), new Set(linesOf(after))];
  const options = (lines: Set<string>, test: (line: string) => boolean) =>
    optionsIn(path, [...lines].filter(test));
  const ours = NAMES_FILE.exec(path);
  return {
    scope: ours?.[1] ?? SERVER,
    old: options(was, (line) => !is.has(line)),
    new: options(is, (line) => !was.has(line)),
    both: ours ? options(is, (line) => was.has(line)) : [],
  };
}

function rows(scope: string, side: string, { zones, data }: Local): string[] {
  return [
    ...zones.map(({ name, type }) => `${scope} ${side} zone ${name}. ${type}`),
    ...data.map(({ name, type, record }) => `${scope} ${side} data ${name}. ${type} ${record}`),
  ];
}

/** The table that unbound.sh works from. unbound-control removes whole names, so it has the owner's share in them too. */
function tableOf(difference: Difference, owner: UnboundConf): string[] {
  const { scope } = difference;
  const changed = localOf([...difference.old, ...difference.new]);
  const names = new Set(changed.data.map(({ name }) => name));
  const zones = new Set(changed.zones.map(({ name }) => name));
  const owners = scope === SERVER ? owner : owner.views.find(({ name }) => name === scope);
  return [
    ...(['old', 'new', 'both'] as const).flatMap((side) => rows(scope, side, localOf(difference[side]))),
    ...rows(scope, 'both', {
      zones: owners?.zones.filter(({ name, type }) => enclosing(zones, name) && type !== 'nodefault') ?? [],
      data: owners?.data.filter(({ name }) => names.has(name)) ?? [],
    }),
  ];
}

/** unbound-control reads the whole configuration at each call, block lists and all, so it gets a short one. */
function controlConf(owner: UnboundConf): string | undefined {
  const control = owner.options.filter(({ clause }) => clause === 'remote-control');
  if (control.findLast(({ name }) => name === 'control-enable')?.values[0] !== 'yes') return undefined;
  const line = ({ name, values }: Option) => [`${name}:`, ...values.map((value) => `"${value}"`)].join(' ');
  const places = serverOptions(owner, 'chroot', 'directory', 'do-ip4', 'do-ip6');
  return readable(['server:', ...places.map(line), ...control.map(line)].join('\n'));
}

/** If nothing but our names changes: a changed file, by whose checksum the script tells a run from its restore. */
function namesOnly(files: FileChange[], differences: Difference[]): FileState | undefined {
  const plain =
    files.every(({ path, before, after }) => NAMES_FILE.test(path) && before && after) &&
    differences.every((each) => [...each.old, ...each.new].every(({ name }) => NAME_OPTIONS.includes(name)));
  return plain
    ? files.find(({ before, after }) => !before!.content.equals(after!.content))?.after
    : undefined;
}

/** Wraps the command that reloads or restarts unbound. With `live`, that runs only if the update fails. */
function scriptFor(context: ModuleContext, owner: UnboundConf, conf: string, mayUpdate: boolean) {
  const { readers } = context.facts.get(unboundFiles);
  const files = context.earlier
    .flatMap(({ file }) => file ?? [])
    .filter(({ path }) => NAMES_FILE.test(path) || readers.get(path) === 'unbound');
  const differences = files.map(differenceOf);
  const views = owner.views.map(({ name }) => name).filter((name) => PLAIN_VIEW_NAME.test(name));
  const witness = mayUpdate ? namesOnly(files, differences) : undefined;
  const update = (file: FileState) =>
    sh`if update ${file.target} ${createHash('sha256').update(file.content).digest('hex')}; then finish; exit; fi`;
  const before = [
    readFileSync(asset('src/features/unbound/handler.sh'), 'utf8'),
    sh`prepare ${conf} ${[SERVER, ...views].join(' ')} <<'END' || true`,
    ...differences.flatMap((difference) => tableOf(difference, owner)).map(readable),
    'END',
    ...(witness ? [update(witness)] : []),
    'remember || true',
  ];
  return {
    live: witness !== undefined,
    wrap: (command = '') => [...before, command, 'recall', 'finish'].join('\n'),
  };
}

function handle({ action }: z.infer<typeof params>, context: ModuleContext, notified: boolean): Change[] {
  const reloaded = context.earlier.some(
    ({ service }) => service?.name === 'unbound' && service.action === 'reload',
  );
  if (action === 'update' && reloaded) return [];
  const [step] = service.handle!(
    { name: 'unbound', action: action === 'restart' ? action : 'reload' },
    context,
    notified,
  );
  if (!step) return [];
  const owner = unboundConf(readOwner(context.facts, [unboundFiles]));
  const conf = controlConf(owner);
  if (!conf) return [step];
  const { live, wrap } = scriptFor(context, owner, conf, action === 'update');
  const summary = live ? "update unbound's names" : step.summary;
  return [{ ...step, summary, run: wrap(step.run), ...(step.replay && { replay: wrap(step.replay) }) }];
}

export const handler: Module<z.infer<typeof params>> = {
  description: 'Has unbound take up its files. Each action keeps what was added through unbound-control.',
  params,
  handler: 'only',
  facts: () => [systemFiles, unboundFiles, interfaces, ...service.facts({ name: 'unbound' })],
  apply: () => [],
  handle,
};
