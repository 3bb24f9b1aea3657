// Whether a gateway can arm these nodes, and what must be sent to it first. Nothing here changes it.
import type { Session } from '../../engine/plan/session.ts';
import { SERVING_PORTS } from '../../features/netboot/index.ts';
import { NETBOOT } from '../../features/netboot/report.ts';
import { healthFacts, healthy, poolHealth } from '../../features/relayd/health.ts';
import { APPLY, when } from '../../features/status.ts';
import type { BootServer } from '../../inventory/topology/boot.ts';
import { buildTopology } from '../../inventory/topology/topology.ts';
import type { Topology } from '../../inventory/topology/types.ts';
import { type Problem, Refusal } from '../../lib/errors.ts';
import { type Fact, succeeds } from '../../openbsd/fact.ts';
import { serviceRunning } from '../../openbsd/rcctl.ts';
import { sh } from '../../openbsd/shell.ts';
import { effectiveInventory } from '../gateways/applied.ts';
import { readGateway } from '../gateways/sessions.ts';
import type { Target, Upload } from './targets.ts';

const DAEMONS = ['dhcpd', 'ocpgw_tftpd', 'ocpgw_httpd'];

/** Bytes that stay free, as the disk may also hold the gateway's logs, leases and snapshots. */
const RESERVE = 64 * 2 ** 20;

export interface ArmPlan {
  session: Session;
  server: BootServer;
  uploads: (Upload & { size: number | undefined })[];
}

interface Stock {
  free: number;
  /** By path. An image that an armed node uses takes its space until that node is disarmed. */
  images: Map<string, { sha256: string; reclaimable: number }>;
}

export const showSize = (bytes: number) =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} kB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;

const stock: Fact<Stock> = {
  command: `sh ${NETBOOT} stock`,
  parse({ stdout }) {
    const [free = [], ...images] = (stdout.toString().match(/.+/g) ?? []).map((line) => line.split(' '));
    const entries = images.map(
      ([path = '', sha256 = '', size, links]) =>
        [path, { sha256, reclaimable: links === '1' ? Number(size) : 0 }] as const,
    );
    return { free: Number(free[1] ?? 0) * 1024, images: new Map(entries) };
  },
};

const reserved = ({ mac, address }: Target) => succeeds(sh`sh ${NETBOOT} reserved ${mac} ${address}`);

/** relayd does not know a drained node, nor a worker without a router, so the nodes are asked themselves. */
const answering = (targets: Target[]): Fact<string[]> => ({
  command: sh`for address in ${targets.map(({ address }) => address)}; do
	for port in ${SERVING_PORTS.map(String)}; do
		nc -z -w 2 "$address" "$port" >/dev/null 2>&1 && echo "$address $port" &
	done
	[ $((++asked % 20)) != 0 ] || wait
done
wait`,
  parse: ({ stdout }) => stdout.toString().match(/.+/g) ?? [],
});

function servingProblems({ facts }: Session, { pools }: Topology, targets: Target[]): Problem[] {
  const members = poolHealth(pools, facts).flatMap((pool) =>
    healthy(pool).map(({ address }) => `${address} ${pool.targetPort}`),
  );
  const sockets = [...new Set([...facts.get(answering(targets)), ...members])].map((one) => one.split(' '));
  return targets.flatMap(({ name, address }) => {
    const ports = sockets.flatMap(([host, port]) => (host === address ? Number(port) : []));
    return when(ports.length, {
      cause: `${name} is serving, on port ${ports.sort((a, b) => a - b).join(', ')}, and its next boot would wipe it`,
      fix: 'if it is to be installed again, add --force',
    });
  });
}

/** Returns where the gateway serves from, once nothing but the space on its disk is in doubt. */
export async function checkGateway(session: Session, targets: Target[], force: boolean): Promise<BootServer> {
  const { gateway: place } = session;
  const probes = force ? [] : [...healthFacts, answering(targets)];
  await readGateway(session, [stock, ...DAEMONS.map(serviceRunning), ...targets.map(reserved), ...probes]);
  const applied = effectiveInventory(session);
  const topology = applied && buildTopology(applied, place);
  const server = topology?.boot;
  if (!server) throw new Refusal({ place, cause: 'network boot has not been set up', fix: APPLY });

  const isKnown = (target: Target) =>
    session.facts.get(reserved(target)) && server.links.some(({ hosts }) => hosts.includes(target.address));
  const problems = [
    ...DAEMONS.filter((name) => !session.facts.get(serviceRunning(name))).map((name) => ({
      place,
      cause: `${name} is not running`,
      fix: APPLY,
    })),
    ...targets
      .filter((target) => !isKnown(target))
      .map(({ name, mac, address }) => ({
        place,
        cause: `is not set up to boot ${name} with ${mac} as ${address}`,
        fix: APPLY,
      })),
    ...(force ? [] : servingProblems(session, topology, targets).map((one) => ({ place, ...one }))),
  ];
  if (problems.length > 0) throw new Refusal(problems);
  return server;
}

export async function planUploads(session: Session, server: BootServer, all: Upload[]): Promise<ArmPlan> {
  const { free, images } = session.facts.get(stock);
  const missing = all.filter(({ path, source }) => images.get(path)?.sha256 !== source.sha256);
  const uploads = await Promise.all(missing.map(async (one) => ({ ...one, size: await one.source.size() })));
  const growth = uploads.reduce(
    (sum, { path, size = 0 }) => sum + size - (images.get(path)?.reclaimable ?? 0),
    0,
  );
  if (growth + RESERVE <= free) return { session, server, uploads };
  const elsewhere = uploads.some(({ path }) => path.endsWith('/rootfs'))
    ? 'leave the root file system on a web server, with "rootfsUrl" in place of "rootfs"; or '
    : '';
  throw new Refusal({
    place: session.gateway,
    cause: `the images need ${showSize(growth)} and ${showSize(RESERVE)} must stay free, but ${server.root} has ${showSize(free)}`,
    fix: `${elsewhere}name a larger disk with "bootServer: { directory: PATH }", and ${APPLY}`,
  });
}
