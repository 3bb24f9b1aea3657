// What the ports of an OpenShift node answer to a health check.
export type MockRole = 'control-plane' | 'worker' | 'infra' | 'bootstrap';
export type Service = 'API' | 'machine config' | 'router' | 'router health' | 'extra';

export interface Listener {
  port: number;
  tls: boolean;
  service: Service;
}

export interface Ports {
  httpPort?: number;
  httpsPort?: number;
  statsPort?: number;
  extraPort?: number;
}

export const ROLES: MockRole[] = ['control-plane', 'worker', 'infra', 'bootstrap'];

/** A control-plane node gets a router too, as on a compact cluster. */
export function listenersOf(role: MockRole, ports: Ports): Listener[] {
  const { httpPort = 80, httpsPort = 443, statsPort = 1936, extraPort } = ports;
  const controlPlane: Listener[] = [
    { port: 6443, tls: true, service: 'API' },
    { port: 22623, tls: true, service: 'machine config' },
    { port: 22624, tls: false, service: 'machine config' },
  ];
  const router: Listener[] = [
    { port: httpPort, tls: false, service: 'router' },
    { port: httpsPort, tls: true, service: 'router' },
    { port: statsPort, tls: false, service: 'router health' },
  ];
  return [
    ...(role === 'control-plane' || role === 'bootstrap' ? controlPlane : []),
    ...(role === 'bootstrap' ? [] : router),
    ...(extraPort ? [{ port: extraPort, tls: false, service: 'extra' as const }] : []),
  ];
}

/** Undefined for what is no health check. A node that is shutting down fails only its readiness. */
export function healthAnswer(service: Service, method: string, path: string, ready: boolean) {
  const readiness: [number, string] = ready ? [200, 'ok'] : [500, 'not ready\n'];
  const answers: Record<Service, Record<string, [number, string]>> = {
    API: { '/readyz': readiness, '/healthz': [200, 'ok'], '/livez': [200, 'ok'] },
    'machine config': { '/healthz': ready ? [200, ''] : readiness },
    'router health': { '/healthz/ready': readiness, '/healthz': [200, 'ok'] },
    router: {},
    extra: { '/healthz': readiness },
  };
  const answer = Object.hasOwn(answers[service], path) ? answers[service][path] : undefined;
  // The API lets anonymous clients GET these paths, and nothing else.
  return answer && service === 'API' && method !== 'GET' ? ([403, 'forbidden\n'] as const) : answer;
}
