import { createHash } from 'node:crypto';

/** pf's table names hold 31 characters, and we put up to six in front of a pool's name, as in `probe_`. */
const LONGEST = 25;
const HASH_LENGTH = 6;

/**
 * `OWNER-ROLE`. No role holds a dash, so different pairs give different names. An owner that is too long is cut
 * short and gets its hash, so that a name never depends on what else the inventory holds.
 */
export function poolName(owner: string, role: string): string {
  const room = LONGEST - role.length - 1;
  if (owner.length <= room) return `${owner}-${role}`;
  const hash = createHash('sha256').update(owner).digest().readBigUInt64BE().toString(36).slice(-HASH_LENGTH);
  return `${owner.slice(0, room - HASH_LENGTH - 1)}_${hash}-${role}`;
}

/** What relayd puts on a packet, for our rules that follow. It goes by the VIP, and so outlives any change of pools. */
export function tagOf(vip: string): string {
  return `ocpgw_${vip}`;
}
