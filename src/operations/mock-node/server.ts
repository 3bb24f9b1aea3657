// Stands in for a node, so that the path to it can be tried before there is a cluster.
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { generate } from 'selfsigned';
import { messageOf, type Problem, Refusal } from '../../lib/errors.ts';
import { healthAnswer, type Listener } from './answers.ts';

export interface Request {
  client: string;
  port: number;
  method: string;
  path: string;
  status: number;
  check: boolean;
}

export interface MockOptions {
  name: string;
  /** Unset means every address. */
  address?: string | undefined;
  listeners: Listener[];
  onRequest(request: Request): void;
}

export interface MockNode {
  ready: boolean;
  close(): void;
}

const ADVICE: Record<string, [cause: string, fix: string]> = {
  EACCES: [
    'only root may listen there',
    [
      'run this with sudo or doas; on Linux, "sysctl net.ipv4.ip_unprivileged_port_start=80" lets anyone',
      'or leave the router out with --role bootstrap',
    ].join('\n'),
  ],
  EADDRINUSE: [
    'another program listens there',
    'stop it, or choose one address of this machine with --listen',
  ],
  EADDRNOTAVAIL: ['this machine does not have that address', 'add it to an interface, or leave --listen out'],
};

/** One problem for each kind of failure, with all the ports that met it. */
function explain(
  failures: { port: number; error: NodeJS.ErrnoException }[],
  address = 'this machine',
): Problem[] {
  return [...new Set(failures.map(({ error }) => error.code))].map((code) => {
    const alike = failures.filter(({ error }) => error.code === code);
    const [why, fix] = ADVICE[code ?? ''] ?? [messageOf(alike[0]?.error)];
    return {
      cause: `cannot listen on port ${alike.map(({ port }) => port).join(', ')} of ${address}: ${why}`,
      fix,
    };
  });
}

/** Listens on all the ports, or on none. */
export async function startMockNode(options: MockOptions): Promise<MockNode> {
  const { name, address, listeners } = options;
  const subject = [{ name: 'commonName', value: 'ocpgw-provision mock-node' }];
  const { private: key, cert } = await generate(subject, {
    keyType: 'ec',
    curve: 'P-256',
    algorithm: 'sha256',
  });

  const respond =
    ({ port, service }: Listener): http.RequestListener =>
    ({ method = '', url = '', socket }, response) => {
      const [path = ''] = url.split('?');
      const client = socket.remoteAddress?.replace(/^::ffff:/, '') ?? '';
      const health = healthAnswer(service, method, path, node.ready);
      const [status, body] = health ?? [200, `${name} ${client}\n`];
      response.writeHead(status, { 'Content-Type': 'text/plain', 'Content-Length': Buffer.byteLength(body) });
      response.end(body);
      options.onRequest({ client, port, method, path, status, check: health !== undefined });
    };
  const servers = listeners.map((listener) =>
    listener.tls
      ? https.createServer({ key, cert }, respond(listener))
      : http.createServer(respond(listener)),
  );
  const node: MockNode = {
    ready: true,
    close() {
      for (const server of servers) server.close().closeAllConnections();
    },
  };

  const results = await Promise.allSettled(
    listeners.map(({ port }, index) => once(servers[index]!.listen(port, address), 'listening')),
  );
  const failures = results.flatMap((result, index) =>
    result.status === 'rejected' ? { port: listeners[index]!.port, error: result.reason as Error } : [],
  );
  if (failures.length === 0) return node;
  node.close();
  throw new Refusal(explain(failures, address));
}
