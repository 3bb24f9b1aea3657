// Chooses a vhid and a carpN for each VIP. They are the same on both gateways and in every run, and never the
// owner's.
import ipaddr from 'ipaddr.js';
import type { Vip } from '../../inventory/topology/types.ts';
import { Refusal } from '../../lib/errors.ts';

export interface Numbers {
  vhid: number;
  unit: number;
}

export interface Holding extends Numbers {
  gateway: string;
  device: string;
  address?: string | undefined;
}

const VHIDS = 255;

function firstFree(from: number, size: number, taken: (candidate: number) => boolean): number | undefined {
  for (let offset = 0; offset < size; offset++) {
    const candidate = ((from - 1 + offset) % size) + 1;
    if (!taken(candidate)) return candidate;
  }
  return undefined;
}

function refuseClash(vip: Vip, owners: Holding[]): void {
  const clash = owners.find(
    ({ vhid, unit, device }) => (vhid === vip.vhid && device === vip.interface) || unit === vip.carpUnit,
  );
  if (!clash) return;
  throw new Refusal({
    place: clash.gateway,
    cause: `your own carp${clash.unit} has the ${clash.unit === vip.carpUnit ? 'name' : `vhid ${clash.vhid}`} that the inventory gives ${vip.address}`,
    fix: 'choose another under carp.vips, or leave it out to get a free one',
  });
}

/** A VIP gets the numbers in the inventory, or else those that it has, or else the last byte of its address. */
export function allocate(vips: Vip[], ours: Holding[], owners: Holding[]): Map<string, Numbers> {
  const rows = vips.map((vip) => ({ vip, vhid: vip.vhid, unit: vip.carpUnit }));
  for (const { vip } of rows) refuseClash(vip, owners);
  const vhidTaken = (vhid: number, device: string, others: Holding[]) =>
    rows.some((row) => row.vhid === vhid && row.vip.interface === device) ||
    others.some((other) => other.vhid === vhid && other.device === device);
  const unitTaken = (unit: number, others: Holding[]) =>
    [...rows, ...others].some((other) => other.unit === unit);

  for (const row of rows) {
    const held = ours.find(({ address }) => address === row.vip.address);
    if (held && !vhidTaken(held.vhid, row.vip.interface, owners)) row.vhid ??= held.vhid;
    if (held && !unitTaken(held.unit, owners)) row.unit ??= held.unit;
  }
  // A VIP on its way out still has its numbers while the new one comes up.
  const others = [...owners, ...ours];
  return new Map(
    rows.map((row) => {
      const { address, interface: device } = row.vip;
      const lastByte = ipaddr.parse(address).toByteArray().at(-1) || 1;
      row.vhid ??= firstFree(lastByte, VHIDS, (vhid) => vhidTaken(vhid, device, others));
      row.unit ??= firstFree(row.vhid ?? 1, 65535, (unit) => unitTaken(unit, others));
      if (row.vhid !== undefined && row.unit !== undefined)
        return [address, { vhid: row.vhid, unit: row.unit }];
      throw new Refusal({
        cause: `${device} has no vhid left for ${address}: CARP has ${VHIDS} to an interface`,
        fix: 'let services share a VIP on different ports',
      });
    }),
  );
}
