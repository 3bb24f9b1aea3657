import type { Task } from '../../engine/modules/task.ts';
import type { Inventory } from '../../inventory/schema.ts';
import type { PairMember } from '../context.ts';
import { isPreemptTask, leadOf } from './lead.ts';
import { allocate, type Holding } from './numbers.ts';

const BACKUP_ADVSKEW = 100;

export interface CarpParams {
  name: string;
  device: string;
  vhid: number;
  address: string;
}

export const carpTasks = (tasks: Task[]) =>
  tasks.flatMap(({ module, params }) => (module === 'carp' ? [params as CarpParams] : []));

const unitOf = (name: string) => Number(name.slice('carp'.length));

function ownersCarp({ interfaces, tasks }: PairMember) {
  const ours = carpTasks(tasks).map(({ name }) => name);
  return interfaces.filter(({ name }) => /^carp\d+$/.test(name) && !ours.includes(name));
}

/** The VIPs that are ours to hold: where the owner's CARP already shares the router's address, it stays theirs. */
export function vipsToHold(member: PairMember) {
  const theirs = ownersCarp(member).flatMap(({ addresses }) => addresses.map(({ address }) => address));
  return member.topology.vips.filter(
    ({ purpose, address }) => purpose !== 'router' || !theirs.includes(address),
  );
}

function holdings(own: PairMember, members: PairMember[]): { ours: Holding[]; owners: Holding[] } {
  // The gateways may call their interfaces on one network by different names.
  const ownName = ({ topology }: PairMember, device: string) =>
    own.topology.links[topology.links.findIndex((link) => link.interface === device)]?.interface ?? device;
  return {
    ours: members.flatMap((member) =>
      carpTasks(member.tasks).map(({ name, device, vhid, address }) => ({
        gateway: member.topology.gateway.name,
        unit: unitOf(name),
        device: ownName(member, device),
        vhid,
        address,
      })),
    ),
    owners: members.flatMap((member) =>
      ownersCarp(member).flatMap(({ name, carp }) =>
        (carp?.vhids ?? [0]).map((vhid) => ({
          gateway: member.topology.gateway.name,
          unit: unitOf(name),
          device: ownName(member, carp?.device ?? ''),
          vhid,
        })),
      ),
    ),
  };
}

/** The variable `carp`. A pair that runs CARP or pfsync already keeps its own settings, and ours follow them. */
export function carpVariables(inventory: Inventory, own: PairMember, members: PairMember[]) {
  if (inventory.gateways.length < 2) return { interfaces: [], preempt: false, syncInterface: undefined };
  const vips = vipsToHold(own);
  const { ours, owners } = holdings(own, members);
  const numbers = allocate(vips, ours, owners);
  const usual = (name: string) => leadOf(own.tasks)?.usual.find((timing) => timing.name === name);
  const theirs = ownersCarp(own).flatMap(({ name, carp }) => (carp ? { ...carp, ...usual(name) } : []));
  const preferred = inventory.gateways[0]?.name === own.topology.gateway.name;
  const ownersPfsync =
    own.interfaces.some(({ syncDevice }) => syncDevice) &&
    !own.tasks.some(({ module }) => module === 'pfsync');

  return {
    // Preemption applies to every carp interface, so we turn it on only if the owner has none. Once on, it
    // stays.
    preempt: theirs.length === 0 || own.tasks.some(isPreemptTask),
    syncInterface: ownersPfsync ? undefined : inventory.carp?.syncInterface,
    interfaces: vips.map(({ address, family, purpose, interface: device }) => {
      const model = theirs.find((carp) => carp.device === device) ?? theirs[0];
      return {
        name: `carp${numbers.get(address)?.unit}`,
        vhid: numbers.get(address)?.vhid ?? 0,
        advbase: model?.advbase ?? 1,
        advskew: model?.advskew ?? (preferred ? 0 : BACKUP_ADVSKEW),
        mask: family === 'inet' ? '255.255.255.255' : '128',
        ...{ device, address, family, purpose },
      };
    }),
  };
}
