// What a daemon of the base system needs before it can start, beyond its configuration.
import { type Fact, succeeds } from './fact.ts';

interface Prerequisite {
  summary: string;
  /** A script that provides it, if it is wanting. */
  provide: string;
  /** How long that may take. */
  seconds: number;
  /** Whether it has been lost while the daemon runs on, so that the next start would fail. */
  lost: Fact<boolean>;
}

const KEY = '/var/unbound/db/root.key';
const IS_WANTING = `[ ! -s ${KEY} ] && unbound-checkconf -f -o auto-trust-anchor-file | grep -qxF ${KEY}`;

/**
 * With an empty DNSSEC trust anchor, unbound does not start and does not survive a reload.
 * rc.d/unbound fetches a missing one by itself, but that counts against its 30 s timeout.
 */
const trustAnchor: Prerequisite = {
  summary: "fetch unbound's trust anchor",
  // unbound-anchor exits 1 when it makes the file. On a full disk it leaves an empty one.
  provide: `if ${IS_WANTING}; then
	unbound-anchor || [ -s ${KEY} ] || rm -f ${KEY}
fi
`,
  // Without a route out, a fetch takes 50 s.
  seconds: 60,
  // unbound empties the file if it rewrites it on a full disk.
  lost: succeeds(`[ -e ${KEY} ] && ${IS_WANTING}`),
};

export const prerequisites = new Map([['unbound', trustAnchor]]);
