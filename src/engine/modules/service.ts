import * as z from 'zod';
import { fileState } from '../../openbsd/files.ts';
import { prerequisites } from '../../openbsd/prerequisites.ts';
import {
  RC_CONF_LOCAL,
  reloadOrStartCommand,
  serviceCommand,
  serviceEnabled,
  serviceRunning,
  serviceUnknown,
  settingCommand,
  stopCommand,
} from '../../openbsd/rcctl.ts';
import { sh } from '../../openbsd/shell.ts';
import type { Change, Module, ModuleContext } from './module.ts';
import { script, word } from './params.ts';
import { newPackages } from './planned.ts';

const params = z.strictObject({
  name: word.describe('The daemon, as rcctl(8) knows it.'),
  action: z
    .enum(['restart', 'reload'])
    .optional()
    .describe('Only for a handler, which restarts unless told otherwise.'),
  before: script.optional().describe('A script to run ahead of a restart.'),
  after: script.optional().describe('A script to run after a start or a restart.'),
});
type Params = z.infer<typeof params>;

/** Before its rc.d script is installed, or after that is deleted, a daemon is neither enabled nor running. */
function state(name: string, { facts }: ModuleContext) {
  if (facts.get(serviceUnknown(name))) return { enabled: false, running: false };
  return { enabled: facts.get(serviceEnabled(name)), running: facts.get(serviceRunning(name)) };
}

function step(action: string, name: string, rest: Partial<Change>): Change {
  const waits = action.endsWith('start') && prerequisites.get(name)?.seconds;
  return { summary: `${action} ${name}`, service: { name, action }, ...(waits && { waits }), ...rest };
}

function setting(action: 'enable' | 'disable', name: string): Change {
  return step(action, name, { run: settingCommand(action, name), edits: RC_CONF_LOCAL });
}

function waitFor({ name, after }: Params): Change[] {
  return after ? [{ summary: `wait for ${name}`, run: after, waits: 60 }] : [];
}

/** What a running daemon needs in order to come up again after a boot. */
function upkeep(name: string, { facts }: ModuleContext): Change[] {
  const needed = prerequisites.get(name);
  if (!needed || !facts.get(needed.lost)) return [];
  return [{ summary: needed.summary, run: needed.provide, waits: needed.seconds }];
}

export const service: Module<Params, { enabled: boolean; running: boolean }> = {
  description: `Enables and starts a daemon with rcctl(8). Removal puts back whether it was enabled and running. As a handler it
restarts or reloads the daemon, unless this run starts or stops it; a restart makes a reload needless.`,
  params,
  handler: 'too',
  facts({ name }) {
    const facts = [serviceEnabled(name), serviceRunning(name), fileState(RC_CONF_LOCAL)];
    const needed = prerequisites.get(name);
    return needed ? [...facts, needed.lost] : facts;
  },

  apply(params, context) {
    const { name } = params;
    const rcScript = `/etc/rc.d/${name}`;
    const coming =
      newPackages(context).length > 0 || context.earlier.some(({ file }) => file?.path === rcScript);
    const awaited = coming && context.facts.get(serviceUnknown(name));
    // This refuses a daemon that rcctl does not know.
    if (!awaited) context.facts.get(serviceEnabled(name));
    const { enabled, running } = state(name, context);
    // A restore after a reboot runs every undo, even if the script had not come yet.
    const undo = (awaited ? sh`[ -x ${rcScript} ] || exit 0; ` : '') + stopCommand(name);
    const start = step('start', name, { run: serviceCommand('start', name), undo });
    return [
      ...(enabled ? [] : [setting('enable', name)]),
      ...(running ? upkeep(name, context) : [start, ...waitFor(params)]),
    ];
  },

  handle(params, context, notified) {
    const { name, action = 'restart', before } = params;
    const { enabled, running } = state(name, context);
    const done = context.earlier.flatMap(({ service }) => (service?.name === name ? [service.action] : []));
    if (!notified || !running || ['start', 'stop', 'restart'].some((other) => done.includes(other)))
      return [];
    // Without -f, rcctl does not start a daemon that was running although it is disabled.
    const force = !enabled || done.includes('disable');
    if (action === 'reload')
      return [
        step(action, name, { run: serviceCommand(action, name), replay: reloadOrStartCommand(name, force) }),
      ];
    return [
      ...(before ? [{ summary: `prepare to restart ${name}`, run: before }] : []),
      step(action, name, { run: serviceCommand(action, name, force) }),
      ...waitFor(params),
    ];
  },

  resource: {
    id: ({ name }) => name,
    origin: ({ name }, context) => state(name, context),

    remove({ name, after = '' }, context, origin, keep) {
      if (keep) return [];
      const { enabled, running } = state(name, context);
      const undo = `${serviceCommand('start', name, !enabled)}\n${after}`;
      return [
        ...(running && !origin.running ? [step('stop', name, { run: stopCommand(name), undo })] : []),
        ...(enabled && !origin.enabled ? [setting('disable', name)] : []),
      ];
    },
  },
};
