import { readFileSync } from 'node:fs';
import { DB } from '../../engine/plan/store.ts';
import { asset } from '../../lib/assets.ts';
import { Refusal } from '../../lib/errors.ts';
import type { Fact } from '../../openbsd/fact.ts';
import { sh } from '../../openbsd/shell.ts';

export const SERVED_RECORD = `${DB}/served`;

/** The pools that have ever had a healthy member. Reading it brings the gateway's record up to date. */
export const poolsThatServed: Fact<string[]> = {
  command: sh`sh -c ${readFileSync(asset('roles/relayd/templates/served.sh'), 'utf8')}
[ ! -e ${SERVED_RECORD} ] || sed 1d ${SERVED_RECORD}`,
  parse({ status, stdout, stderr }) {
    if (status !== 0) throw new Refusal({ place: SERVED_RECORD, cause: 'cannot be read', detail: stderr });
    return stdout.toString().match(/\S+/g) ?? [];
  },
};
