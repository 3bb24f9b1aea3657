import type { Vip } from '../../inventory/topology/types.ts';
import type { Interface } from '../../openbsd/ifconfig.ts';
import type { VipStatus } from '../status.ts';

export function vipStatus({ address, purpose }: Vip, all: Interface[]): VipStatus {
  const holder = all.find(({ addresses }) => addresses.some((held) => held.address === address));
  const role = holder ? (holder.carp?.state.toLowerCase() ?? 'alias') : 'missing';
  return { address, purpose, interface: holder?.name, role: role as VipStatus['role'] };
}

export const isHeld = ({ role }: VipStatus) => role === 'alias' || role === 'master';
