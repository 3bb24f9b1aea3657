// Peers whose passwords or addresses differ ignore each other, and both become master. So the standby
// is down from before the master changes until after it, and a restore brings it up last too.
import * as z from 'zod';
import { Refusal } from '../../lib/errors.ts';
import {
  createCommand,
  demotedFor,
  destroyCommand,
  FAILOVER,
  settingsCommand,
  upCommand,
} from '../../openbsd/carp.ts';
import { fileState } from '../../openbsd/files.ts';
import { type Interface, interfaces } from '../../openbsd/ifconfig.ts';
import { sh } from '../../openbsd/shell.ts';
import type { Change, Module, ModuleContext } from './module.ts';
import { address, word } from './params.ts';
import { fillSecrets } from './secrets.ts';

const params = z.strictObject({
  name: z
    .string()
    .regex(/^carp\d+$/, 'must be carpN')
    .describe('The interface, such as `carp1`.'),
  device: word.describe('The interface that carries it.'),
  vhid: z.int().min(1).max(255).describe('The virtual host ID.'),
  advbase: z.int().min(0).max(254).default(1).describe('Seconds between advertisements.'),
  advskew: z.int().min(0).max(254).describe('The gateway with the lowest is the master.'),
  pass: z.string().describe('The password, as a secret.'),
  address: address.describe('The address that the pair shares.'),
  led: z
    .boolean()
    .optional()
    .describe('Set by the tool, for one run, when the module `lead` sees to the timing.'),
});
type Params = z.infer<typeof params>;

const bootFile = (name: string) => `/etc/hostname.${name}`;
const holder = (all: Interface[], address: string) =>
  all.find(({ addresses }) => addresses.some((held) => held.address === address));

/** The interface as it is now. ifconfig never shows the password, so we take that from its hostname.if file. */
function inspect(name: string, { facts }: ModuleContext) {
  const live = facts.get(interfaces).find((candidate) => candidate.name === name);
  if (!live?.carp) return undefined;
  const pass = /\bpass (\S+)/.exec(facts.get(fileState(bootFile(name)))?.content.toString() ?? '')?.[1];
  const addresses = live.addresses.map((held) => held.address).filter((held) => !held.startsWith('fe80:'));
  return { ...live.carp, name, pass, addresses, up: live.up, master: live.carp.state === 'MASTER' };
}
type Current = NonNullable<ReturnType<typeof inspect>>;

function stepAside({ name, up }: Current): Change[] {
  if (!up) return [];
  // `down` in the boot file keeps a reboot from making it a second master.
  const undoAlone = sh`ifconfig ${name} down; echo down >>${bootFile(name)}`;
  const run = sh`ifconfig ${name} down`;
  return [{ summary: `take ${name} down for now`, stage: 'first', run, undo: upCommand(name), undoAlone }];
}

function bringBack(current: Current | undefined, name: string, standby: boolean): string {
  if (!current) return destroyCommand(name);
  const created = createCommand(current, current.addresses);
  return standby || !current.up ? created : `${created}\n${upCommand(name, current.master)}`;
}

function bringUp(name: string, master: boolean, stage?: 'last'): Change {
  const undo = sh`! ifconfig ${name} >/dev/null 2>&1 || ifconfig ${name} down`;
  return { summary: `bring ${name} up`, stage, run: upCommand(name, master), undo };
}

function refuseAlone(name: string, context: ModuleContext): never {
  throw new Refusal({
    place: context.name,
    cause: `changing the password or address of ${name} on one gateway alone would leave two masters`,
    fix: 'run this without --limit',
  });
}

function apply(params: Params, context: ModuleContext): Change[] {
  const { name, address } = params;
  const current = inspect(name, context);
  const { advbase, advskew } = params.led && current ? current : params;
  const wanted = { ...params, advbase, advskew, pass: fillSecrets(params.pass, context.secrets) };
  const standby = context.peer?.standby ?? false;
  const peers = holder(context.peer?.interfaces ?? [], address);
  // With the standby out of the way there is nobody to wait for.
  const unopposed = context.peer !== undefined && !standby && !(peers?.up && peers.carp?.state === 'MASTER');

  if (
    current?.vhid !== wanted.vhid ||
    current.device !== wanted.device ||
    current.addresses.join() !== address
  ) {
    if (current && !context.peer) refuseAlone(name, context);
    // An address that this gateway serves already must not wait for the end of the run.
    const serving = !standby && holder(context.facts.get(interfaces), address) !== undefined;
    return [
      ...(current && standby ? stepAside(current) : []),
      {
        summary: `make ${name}: ${address}, vhid ${wanted.vhid} on ${wanted.device}, advskew ${wanted.advskew}`,
        run: createCommand(wanted, [address]),
        undo: bringBack(current, name, standby),
      },
      bringUp(name, unopposed, serving ? undefined : 'last'),
    ];
  }

  const settings = { run: settingsCommand(wanted), undo: settingsCommand(current) };
  const twoMasters = current.master && peers?.carp?.state === 'MASTER';
  if (current.pass !== wanted.pass || twoMasters) {
    if (current.pass !== undefined && !context.peer) refuseAlone(name, context);
    const rekey = { summary: `set the password of ${name}`, ...settings };
    if (standby) return [...stepAside(current), { ...rekey, stage: 'last' }, bringUp(name, false, 'last')];
    return [rekey, ...(current.up ? [] : [bringUp(name, false, 'last')])];
  }
  const retimed = current.advskew !== wanted.advskew || current.advbase !== wanted.advbase;
  return [
    ...(retimed ? [{ summary: `set advskew ${wanted.advskew} on ${name}`, ...settings }] : []),
    ...(current.up ? [] : [bringUp(name, false, 'last')]),
  ];
}

export const carp: Module<Params, null> = {
  description: 'Configures a live carp interface. [`roles/carp`](../roles/carp/tasks.yaml) shows its use.',
  params,
  facts: ({ name }) => [interfaces, fileState(bootFile(name)), demotedFor(FAILOVER)],
  apply,
  resource: {
    id: ({ name }) => name,
    claims: ({ address, device, vhid }) => [address, `${device} vhid ${vhid}`],
    origin: () => null,
    lasting: ({ led, ...rest }) => rest,

    remove({ name }, context) {
      const current = inspect(name, context);
      if (!current) return [];
      // Under --limit it leaves the addresses to its peer before its daemons stop.
      const standby = context.peer?.standby ?? true;
      return [
        ...(standby ? stepAside(current) : []),
        { summary: `destroy ${name}`, run: destroyCommand(name), undo: bringBack(current, name, standby) },
      ];
    },
  },
};
