// Bringing pfsync up demotes CARP by 32 until the bulk transfer ends, which would hand a live master's
// addresses to its peer. So the standby is demoted further for as long as that lasts.
import * as z from 'zod';
import { demoteCommand, destroyCommand, promoteCommand } from '../../openbsd/carp.ts';
import { fileState } from '../../openbsd/files.ts';
import { carpDemotion, type Interface, interfaces } from '../../openbsd/ifconfig.ts';
import { sh } from '../../openbsd/shell.ts';
import { type Change, changeFile, type Module, type ModuleContext, plannedFile } from './module.ts';
import { word } from './params.ts';

const NAME = 'pfsync0';
const BOOT_FILE = `/etc/hostname.${NAME}`;
const BULK_SECONDS = 90;

const params = z.strictObject({
  device: word.describe('The interface that carries the states to the other gateway.'),
});

const find = (all: Interface[]) => all.find(({ name }) => name === NAME);
const syncsOn = (all: Interface[], device: string) => find(all)?.up && find(all)?.syncDevice === device;

function command(state: Pick<Interface, 'up' | 'syncDevice'> | undefined): string {
  if (!state) return destroyCommand(NAME);
  return [
    // The device cannot change while it is up.
    sh`! ifconfig ${NAME} >/dev/null 2>&1 || ifconfig ${NAME} down`,
    ...(state.syncDevice ? [sh`ifconfig ${NAME} syncdev ${state.syncDevice}`] : []),
    ...(state.up ? [sh`ifconfig ${NAME} up`] : []),
  ].join('\n');
}

function keepStandingBy(): Change[] {
  const [demote, promote] = [demoteCommand('pfsync', 64), promoteCommand('pfsync')];
  return [
    {
      summary: 'stay backup while the peer starts pfsync',
      stage: 'first',
      run: demote,
      undo: promote,
      undoAlone: promote,
    },
    { summary: 'stand for election again', stage: 'last', run: promote },
  ];
}

function awaitBulkTransfer(demotion: number): Change {
  const settled = `[ "$(ifconfig -g carp | awk '{ print $NF }')" -le ${demotion} ]`;
  return {
    summary: 'wait for the states of the peer',
    stage: 'last',
    run: sh`within ${BULK_SECONDS} ${`${settled} || { echo "${NAME} still waits for its peer"; exit 1; }`}`,
    waits: BULK_SECONDS,
  };
}

/** The boot file is the owner's from now on, and must not say otherwise. */
function handOver(context: ModuleContext): Change[] {
  const file = plannedFile(context, BOOT_FILE);
  if (!file) return [];
  const text = file.content.toString('latin1').replace(/^# Written by ocpgw-provision.*\n/, '');
  return changeFile(context, BOOT_FILE, { ...file, content: Buffer.from(text, 'latin1') });
}

export const pfsync: Module<z.infer<typeof params>, { existed: boolean }> = {
  description: 'Configures the live `pfsync0`. [`roles/carp`](../roles/carp/tasks.yaml) shows its use.',
  params,
  facts: () => [interfaces, carpDemotion, fileState(BOOT_FILE)],

  apply({ device }, { facts, peer }) {
    const own = facts.get(interfaces);
    const peerServes = peer?.interfaces.some(({ carp }) => carp?.state === 'MASTER');
    const guard = peer?.standby && peerServes && !syncsOn(peer.interfaces, device) ? keepStandingBy() : [];
    if (syncsOn(own, device)) return guard;
    const start = {
      summary: `sync states over ${device}`,
      run: command({ up: true, syncDevice: device }),
      undo: command(find(own)),
    };
    return [...guard, start, ...(peer && !peer.standby ? [awaitBulkTransfer(facts.get(carpDemotion))] : [])];
  },

  resource: {
    id: () => NAME,
    origin: (_, { facts }) => ({ existed: find(facts.get(interfaces)) !== undefined }),

    remove(_, context, { existed }, keep) {
      if (keep) return handOver(context);
      const current = find(context.facts.get(interfaces));
      if (!current) return [];
      const run = command(existed ? { up: false } : undefined);
      return [{ summary: 'stop syncing states', run, undo: command(current) }];
    },
  },
};
