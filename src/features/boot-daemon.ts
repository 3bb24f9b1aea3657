// What our tftpd and our httpd have in common. Each is an instance of its own beside the owner's, on a port of ours.
import type { BootServer } from '../inventory/topology/boot.ts';
import type { Problem } from '../lib/errors.ts';
import type { Fact } from '../openbsd/fact.ts';
import { listeners } from '../openbsd/sockets.ts';
import type { FeatureContext } from './context.ts';
import type { Feature } from './feature.ts';
import { APPLY, when } from './status.ts';
import { passUnless } from './verdict.ts';

export interface BootDaemon {
  program: 'tftpd' | 'httpd';
  protocol: 'tcp' | 'udp';
  purpose: string;
  /** Its line in the report of `verify`. */
  clause: string;
  requirement: string;
  /** Our file that names the port. */
  file: string;
  /** A script that uses the service as a client would. If that fails, it prints why and exits 1. */
  probe: (address: string, server: BootServer) => string;
  variables?: Record<string, unknown>;
}

function checkPort(context: FeatureContext, { protocol, file }: BootDaemon, server: BootServer): Problem[] {
  const { port, links } = server;
  const isOurs = context.tasks.some(({ params }) => {
    const { path, content = '' } = params as { path?: string; content?: string };
    return path === file && new RegExp(`(-p|port) ${port}\\b`).test(content);
  });
  const addresses = ['*', ...links.map(({ address }) => address)];
  const isTaken = context.facts
    .get(listeners)
    .some((one) => one.protocol === protocol && one.port === port && addresses.includes(one.address));
  return when(isTaken && !isOurs, {
    place: context.topology.gateway.name,
    cause: `another program listens on ${protocol.toUpperCase()} port ${port}, which network boot needs`,
    fix: 'choose another port in the inventory, with "bootServer: { port: NUMBER }"',
  });
}

export function bootDaemon(daemon: BootDaemon): Feature {
  const { program, protocol, purpose, clause, file, probe } = daemon;
  const name = `ocpgw_${program}`;
  const probeAll = (server: BootServer) =>
    server.links.map(({ address }) => probe(address, server)).join('\n');
  return {
    name,
    runsDaemon: ({ boot }) => boot !== undefined,
    factsFor: ({ boot }) => (boot ? [listeners] : []),
    refusals: (context) => (context.topology.boot ? checkPort(context, daemon, context.topology.boot) : []),
    openings({ boot }) {
      if (!boot) return [];
      const addresses = boot.links.map(({ address }) => address);
      const clients = boot.links.map(({ network }) => network);
      return [{ name: program, purpose, protocols: [protocol], port: boot.port, addresses, clients }];
    },
    variables: ({ topology: { boot } }) => ({
      [program]: { ...daemon.variables, probe: boot && probeAll(boot) },
    }),
    traces: { role: program, main: file, others: [`/etc/rc.d/${name}`] },

    clauses: { [clause]: daemon.requirement },
    async verify({ gateways, cluster }) {
      if (!cluster?.boot || !gateways.every(({ topology }) => topology.boot)) return [];
      const parts = gateways.map(async ({ session, topology }) => {
        const failure: Fact<string | undefined> = {
          command: `set -e\n${probeAll(topology.boot!)}`,
          parse: ({ status, stdout, stderr }) => (status === 0 ? undefined : stdout.toString() + stderr),
        };
        await session.gather([failure]);
        const cause = session.facts.get(failure)?.trim();
        const problems = cause === undefined ? [] : [{ place: session.gateway, cause, fix: APPLY }];
        return { from: session.gateway, outcomes: { [clause]: passUnless(problems) } };
      });
      return Promise.all(parts);
    },
  };
}
