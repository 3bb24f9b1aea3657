import { randomBytes } from 'node:crypto';
import { basename } from 'node:path';
import { readInventory } from '../../inventory/read.ts';
import { hostsOf } from '../../inventory/topology/hosts.ts';
import { Refusal } from '../../lib/errors.ts';
import * as boot from '../../operations/boot/arm.ts';
import { type ArmPlan, checkGateway, showSize, planUploads } from '../../operations/boot/plan.ts';
import { findTargets, secretOf, uploadsFor } from '../../operations/boot/targets.ts';
import { forEachGateway } from '../../operations/gateways/sessions.ts';
import { clustersNamed, findHost } from '../../operations/maintenance/find.ts';
import { meter } from '../boot-view.ts';
import { approve, type ChangeFlags } from '../change.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { withGateways } from '../gateways.ts';
import { plural, print, printable, printJson, table } from '../output.ts';
import { isInteractive } from '../prompts.ts';
import { untilSignalled } from '../signals.ts';
import { heading, indent } from '../status-view.ts';

const DEFAULT_MINUTES = 60;

type Flags = ChangeFlags & { cluster?: string; force?: boolean; minutes?: number };

/** The inventory may follow the nodes. No node's name has a slash, or ends like a YAML or JSON file's. */
function splitArguments(args: string[]): { path: string; words: string[] } {
  return /\/|\.(ya?ml|json)$/i.test(args.at(-1) ?? '')
    ? { path: args.at(-1)!, words: args.slice(0, -1) }
    : { path: DEFAULT_INVENTORY, words: args };
}

function describe({ inventoryPath, targets, seconds }: boot.Arming, plans: ArmPlan[]) {
  const nodes = targets.map((target) => {
    const { cluster, name, address, mac, firmware, disk } = target;
    return {
      cluster,
      name,
      address,
      mac,
      firmware,
      disk,
      ignition: secretOf(inventoryPath, target).ignition,
    };
  });
  const uploads = plans.flatMap(({ session: { gateway }, uploads }) =>
    uploads.map(({ source, size }) => ({ gateway, source: source.place, bytes: size })),
  );
  return { nodes, minutes: seconds / 60, uploads };
}

function formatPlan({ nodes, uploads }: ReturnType<typeof describe>): string {
  const rows = nodes.map(({ name, address, mac, firmware, disk, ignition }) => [
    ...[name, address, mac, firmware],
    disk ?? "the agent's choice",
    ignition ? printable(basename(ignition)) : 'agent',
  ]);
  const sends = uploads.map(({ gateway, source, bytes }) =>
    printable(`send ${basename(source)} to ${gateway}${bytes ? ` (${showSize(bytes)})` : ''}`),
  );
  const grid = table([heading('NODE', 'ADDRESS', 'MAC', 'FIRMWARE', 'WIPES', 'GETS'), ...rows]);
  return `${indent([grid, '', ...sends].join('\n'))}\n`;
}

export async function arm(args: string[], flags: Flags) {
  const { path, words } = splitArguments(args);
  if (words.length === 0)
    throw new Refusal({ cause: 'no node is named', fix: 'name each one, as in "boot arm ocp1 ocp2"' });
  const inventory = readInventory(path);
  const targets = findTargets(clustersNamed(inventory, flags.cluster), words);
  const names = targets.map(({ name }) => name).join(', ');
  const { minutes = DEFAULT_MINUTES, force = false, dryRun = false } = flags;
  const arming = { inventoryPath: path, id: randomBytes(6).toString('hex'), targets, seconds: minutes * 60 };
  const uploads = await uploadsFor(path, targets, arming.id);

  await withGateways(path, inventory, flags, async (sessions) => {
    const plans = await forEachGateway(sessions, async (session) =>
      planUploads(session, await checkGateway(session, targets, force), uploads),
    );
    const plan = describe(arming, plans);
    if (!flags.json) print(formatPlan(plan));
    if (!dryRun) {
      if (!flags.yes && !isInteractive())
        throw new Refusal({
          cause: `the next network boot would wipe ${names}`,
          fix: 'add --yes to go ahead',
        });
      await approve(`Have the next network boot wipe and install ${names}?`, flags);
      await untilSignalled((signal) => boot.arm(plans, arming, meter, signal));
    }
    if (flags.json) return printJson({ changed: !dryRun, ...plan });
    if (dryRun) return;
    print(`Armed for ${plural(minutes, 'minute')}: ${names}.`);
    print('Boot each from the network. "ocpgw-provision status --watch" shows how far it has come.');
  });
}

export async function disarm(args: string[], flags: Flags) {
  const { path, words } = splitArguments(args);
  const inventory = readInventory(path);
  const clusters = clustersNamed(inventory, flags.cluster);

  await withGateways(path, inventory, flags, async (sessions) => {
    const armed = (await forEachGateway(sessions, boot.armedOn)).flat();
    const named = words.map((word) => findHost(clusters, word).host);
    // Without addresses the gateway disarms every node, also one that has left the inventory.
    const hosts = named.length > 0 || !flags.cluster ? named : clusters.flatMap(hostsOf);
    const addresses = hosts.map(({ address }) => address);
    await boot.disarm(sessions, addresses);
    const ended = armed.filter(({ address }) => addresses.length === 0 || addresses.includes(address));
    const names = [...new Set(ended.map(({ name }) => name))];
    if (flags.json) return printJson({ changed: names.length > 0, disarmed: names });
    print(names.length > 0 ? `Disarmed: ${printable(names.join(', '))}.` : 'Nothing to disarm.');
  });
}
