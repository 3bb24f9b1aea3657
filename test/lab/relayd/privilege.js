// The daemon runs as _relayd, which is whom pf's `user` sees behind a probe, and is root only for moments.
import { userId } from '../pf/names.js';

export const RELAYD_USER = userId('_relayd');

export function dropPrivilege() {
  process.seteuid(RELAYD_USER);
}

/** Only what `action` does before it returns is privileged. */
export function asRoot(action) {
  const before = process.geteuid();
  process.seteuid(0);
  try {
    return action();
  } finally {
    process.seteuid(before);
  }
}
