// The relays of the front address, one for each port. A site's pool is a table of one of them.
import type { FrontNames, Pool } from '../../inventory/topology/types.ts';
import { hostPattern, requestRules } from './filters.ts';

/** The names of these relays, and of the loopback relays and their tables, start with this. */
export const FRONT = 'front_';

/** For each site that is re-encrypted: the table through which the front relay reaches the site's own relay. */
export function loopbackPools(pools: Pool[]): Pool[] {
  return pools.flatMap(({ site, tls, ...pool }): Pool[] => {
    if (!site?.loopbackPort) return [];
    const { loopbackPort: port, ...rest } = site;
    return [
      {
        ...pool,
        name: FRONT + pool.name,
        members: [{ name: 'loopback', address: '127.0.0.1', drained: false }],
        targetPort: port,
        check: { type: 'tcp', port },
        follows: undefined,
        tls: tls && { ...tls, reencrypt: false },
        site: rest,
      },
    ];
  });
}

type Table = Pick<Pool, 'name' | 'address' | 'family' | 'port' | 'idleTimeout' | 'site'> & {
  tls?: { keypair: string } | undefined;
};

/** `tables` are all of ours, in the order of their ids. */
export function frontRelays<T extends Table>(tables: T[], front: FrontNames | undefined) {
  const direct = tables.filter(({ site }) => site && !site.loopbackPort);
  return [80, 443].flatMap((port) => {
    const pools = direct.filter((pool) => pool.port === port);
    if (!front || !pools[0]) return [];
    const { site, address, family, idleTimeout } = pools[0];
    const scheme = port === 80 ? 'http' : 'https';
    const client = family === 'inet' ? '$REMOTE_ADDR' : '"[$REMOTE_ADDR]"';
    return {
      name: site!.relay,
      address,
      port,
      idleTimeout,
      pools,
      keypairs: pools.flatMap(({ tls }) => tls?.keypair ?? []),
      rules: requestRules(front.maxBodyMb, scheme),
      forwarded: `for=${client};proto=${scheme}`,
      // A name without a table on this port is blocked, or another site's wildcard would take it.
      names: front.names.map(({ name, site }) => ({
        name,
        patterns: [hostPattern(name), `${hostPattern(name)}:${port}`],
        table: pools.find((pool) => pool.site?.name === site)?.name ?? false,
      })),
    };
  });
}
