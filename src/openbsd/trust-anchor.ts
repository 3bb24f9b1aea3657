// unbound's DNSSEC trust anchor. With an empty one, unbound does not start and does not survive a reload.
import { succeeds } from './fact.ts';

const KEY = '/var/unbound/db/root.key';
const IS_WANTING = `[ ! -s ${KEY} ] && unbound-checkconf -f -o auto-trust-anchor-file | grep -qxF ${KEY}`;

/** unbound empties the file if it rewrites it on a full disk, and runs on. */
export const trustAnchorEmptied = succeeds(`[ -e ${KEY} ] && ${IS_WANTING}`);

/** Without a route out, a fetch takes 50 s. */
export const FETCH_SECONDS = 60;

/** unbound-anchor exits 1 when it makes the file. On a full disk it leaves an empty one. */
export const FETCH_TRUST_ANCHOR = `if ${IS_WANTING}; then
	unbound-anchor || [ -s ${KEY} ] || rm -f ${KEY}
fi
`;
