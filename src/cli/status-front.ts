// The parts of `status` that show the front address's names, and the certificates on the gateways.
import type { GatewayStatus, PoolHealth } from '../features/status.ts';
import { certificateOwner } from '../inventory/topology/front.ts';
import { paint, plural, table } from './output.ts';

const DAY = 86_400_000;
const NAMES_SHOWN = 5;

function section(titles: string[], rows: string[][]): string[] {
  return rows.length > 0 ? [table([titles.map((title) => paint('dim', title)), ...rows])] : [];
}

export function sitesSection(pools: PoolHealth[]): string[] {
  const sites = new Map(pools.flatMap(({ site }) => (site ? [[site.name, site.hostnames]] : [])));
  const rows = [...sites].map(([name, hostnames]) => {
    const more = hostnames.length > NAMES_SHOWN ? ` and ${hostnames.length - NAMES_SHOWN} more` : '';
    return [name, (hostnames.slice(0, NAMES_SHOWN).join(', ') || 'none yet') + more];
  });
  return section(['SITE', 'NAMES'], rows);
}

/** The two gateways of a pair get one row, unless their certificates differ. */
export function certificatesSection(gateways: GatewayStatus[], now: string): string[] {
  const rows = gateways
    .flatMap(({ certificates }) => certificates)
    .map(({ service, kind, expires }) => {
      const days = Math.floor((Date.parse(expires) - Date.parse(now)) / DAY);
      return [
        certificateOwner(service) + (kind === 'ca' ? ", backends' CA" : ''),
        expires.slice(0, 10),
        days < 0 ? paint('red', 'expired') : `in ${plural(days, 'day')}`,
      ];
    });
  return section(['CERTIFICATE', 'EXPIRES', ''], [...new Map(rows.map((row) => [row.join(), row])).values()]);
}
