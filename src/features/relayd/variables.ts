import { REMOVAL_LIMIT } from '../../inventory/openshift.ts';
import type { Inventory } from '../../inventory/schema.ts';
import { tagOf } from '../../inventory/topology/names.ts';
import {
  inService,
  isRelay,
  needsProbeRedirect,
  probeCount,
  servedPools,
} from '../../inventory/topology/pools.ts';
import type { Check, Pool, Termination, Topology } from '../../inventory/topology/types.ts';
import { inRange, type PortRange } from '../../lib/ports.ts';
import type { OwnersRelayd } from './conf.ts';
import { requestRules } from './filters.ts';
import { frontRelays, loopbackPools } from './front.ts';
import { withParking } from './parking.ts';

/** The login class `daemon` allows this many open files. */
const OPEN_FILES = 1024;
const SPARE_FILES = 128;
/** Any fixed key keeps clients on their nodes across restarts, under the hold, and on both gateways of a pair. */
const HASH_KEY = '0x6f637067772d736f757263652d6b6579';

export function relaydVariables(
  { gateways, healthChecks }: Inventory,
  topology: Topology,
  owners: OwnersRelayd,
  blockedPorts: PortRange[],
) {
  const pools = servedPools(topology.pools);
  const miscounted = pools.filter((pool) => wouldMiscount(pool, blockedPorts));
  const balanced = pools.map((pool): Pool =>
    miscounted.includes(pool) ? { ...pool, mode: 'round-robin' } : pool,
  );
  const { tables, parking } = withParking(numbered([...balanced, ...loopbackPools(pools)]));
  // The hold and the checks after a change are only about the members in service.
  const services = numbered(servedPools(balanced.map((pool) => ({ ...pool, members: inService(pool) }))));
  const files = probeCount(pools) + SPARE_FILES;
  const relays = [...new Set(pools.filter(isRelay).map(({ name, site }) => site?.relay ?? name))];
  const memoryMb = relays.length > 0 && owners.services.length === 0 ? memoryFor(topology) : undefined;
  return {
    enabled: pools.length > 0,
    ...timing(healthChecks, owners.interval),
    script: pools.some(({ check }) => check.type === 'script'),
    openFiles: files > OPEN_FILES || memoryMb ? Math.ceil(files / OPEN_FILES) * OPEN_FILES : undefined,
    memoryMb,
    hasRelays: relays.length > 0,
    front: frontRelays(tables, topology.front),
    waitAtBoot: gateways.length > 1 && pools.length > 0,
    pools: tables,
    parking,
    services,
    redirects: services.filter((service) => !isRelay(service)),
    secretFiles: pools.flatMap(({ tls }) => (tls ? secretFiles(tls) : [])),
    interrupted: [...owners.services, ...relays].join(', '),
    miscounted: miscounted.map(({ name }) => name).join(', '),
  };
}

/**
 * pf picks a member before the owner's rules run, and `least-states` never takes back the count for an attempt that
 * they block. A member that returns would then get every connection. Attempts from outside an `allowFrom` are turned
 * away before the pick.
 */
function wouldMiscount({ mode, tls, allowFrom, targetPort }: Pool, blockedPorts: PortRange[]): boolean {
  const blocked = blockedPorts.some((range) => inRange(range, targetPort));
  return mode === 'least-states' && !tls && !allowFrom && blocked;
}

/**
 * The most that one process of relayd may allocate, in megabytes. A body is held in a buffer that grows by doubling,
 * and is copied once. The limit would also bind the owner's own services, so with those there is none.
 */
function memoryFor({ pools, front }: Topology): number {
  return 128 + 4 * Math.max(front?.maxBodyMb ?? 0, ...pools.map(({ tls }) => tls?.maxBodyMb ?? 0));
}

/** The interval is global, so the owner's stands, and our timeout and retries must fit it. */
function timing(wanted: Inventory['healthChecks'], ownersInterval: number | undefined) {
  if (ownersInterval === undefined) return wanted;
  const round = ownersInterval * 1000;
  const timeout = wanted.timeout < round ? wanted.timeout : round * 0.8;
  const retry = Math.min(wanted.retry, Math.floor((REMOVAL_LIMIT * 1000 - timeout) / round) - 1);
  return { interval: undefined, timeout, retry: Math.max(retry, 0) };
}

/** `parent` takes a host's id, and relayd numbers hosts from 1, in the order in which their tables are used. */
function numbered(pools: Pool[]) {
  const firstCheckedId = new Map<string, number>();
  let nextId = 1;
  let probes = 0;
  return pools.map((pool) => {
    const { members } = pool;
    const probe = needsProbeRedirect(pool) ? { address: unusedAddress(pool, ++probes) } : undefined;
    firstCheckedId.set(pool.name, nextId);
    nextId += members.length * (probe ? 2 : 1);
    const parent = probe || pool.follows ? firstCheckedId.get(pool.follows ?? pool.name) : undefined;
    return {
      ...pool,
      members: members.map((member, index) => ({
        ...member,
        parent: parent && parent + index,
      })),
      inherits: parent !== undefined,
      probe,
      check: checkVariables(pool.check),
      udp: pool.protocol === 'udp',
      tag: tagOf(pool.address),
      relaydMode: pool.mode === 'round-robin' ? 'roundrobin' : pool.mode,
      hashKey: pool.mode === 'source-hash' ? HASH_KEY : undefined,
      tls: pool.tls && {
        ...pool.tls,
        keypair: keypairOf(pool.tls),
        ca: caFileOf(pool.tls),
        rules: requestRules(pool.tls.maxBodyMb, 'https'),
      },
    };
  });
}

function checkVariables({ type, port, path, status, digest }: Check) {
  return { type, port, path, status, digest, script: type === 'script' };
}

/** A probe's redirect must listen somewhere. Nothing is sent to these loopback and discard addresses. */
function unusedAddress({ family }: Pool, number: number): string {
  return family === 'inet' ? `127.0.1.${number}` : `100::${number}`;
}

function keypairOf({ service }: Termination): string {
  return `ocpgw-${service}`;
}

function caFileOf(tls: Termination): string | undefined {
  return tls.reencrypt ? `/etc/ssl/${keypairOf(tls)}.ca.pem` : undefined;
}

/** relayd finds a keypair by its name, in these two places. */
function secretFiles(tls: Termination) {
  const files = [
    { part: 'key', path: `/etc/ssl/private/${keypairOf(tls)}.key`, mode: '0600' },
    { part: 'certificate', path: `/etc/ssl/${keypairOf(tls)}.crt`, mode: '0644' },
    { part: 'ca', path: caFileOf(tls), mode: '0644' },
  ];
  return files
    .filter(({ path }) => path)
    .map(({ part, path, mode }) => ({ path, mode, secret: `tls-${tls.service}-${part}` }));
}
