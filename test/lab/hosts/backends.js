// A node's services, each switched on its own.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { NODES } from '../layout.js';
import { nftOn, pick } from '../supervisor/exec.js';
import { webServer } from './web.js';

const ECHO = 30007;
const PORTS = { api: [6443], mcs: [22623, 22624], router: [80, 443, 1936], extra: [30080, ECHO] };
const STATES = { up: true, unhealthy: true, silent: true, stopped: false };

class Service {
  state = 'stopped';
  #open = new Set();

  constructor(node, name) {
    Object.assign(this, { node, name, ports: pick('service', PORTS, name) });
  }

  async set(state) {
    const listens = pick('state', STATES, state);
    const before = this.state;
    this.state = state;
    if ((state === 'silent') !== (before === 'silent')) await this.#silence(state === 'silent');
    if (listens && !STATES[before]) await Promise.all(this.ports.map((port) => this.#listen(port)));
    if (!listens) this.#close();
  }

  async #listen(port) {
    const serve = port === ECHO ? (socket) => socket.pipe(socket) : webServer(this, port);
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
      this.#open.add(socket);
      socket.on('error', () => {}).on('close', () => this.#open.delete(socket));
      serve(socket);
    });
    this.#open.add(server);
    await once(server.listen(port, '::'), 'listening');
    if (port !== ECHO) return;
    const udp = createSocket('udp6', (data, from) => udp.send(data, from.port, from.address));
    this.#open.add(udp);
    await once(udp.bind(port), 'listening');
  }

  #close() {
    for (const each of this.#open) (each.destroy ?? each.close).call(each);
    this.#open.clear();
  }

  #silence(silent) {
    const table = `table inet ${this.name}`;
    const chain = (hook, end) =>
      `chain ${hook} { type filter hook ${hook} priority 0; meta l4proto { tcp, udp } th ${end} { ${this.ports} } drop; }`;
    const rules = [`${table} {`, chain('input', 'dport'), chain('output', 'sport'), '}'];
    return nftOn(this.node, silent ? rules : [`delete ${table}`]);
  }
}

/** Returns the node's switch. `all` means the services that its role runs, and any switched on since. */
export function backends(node) {
  const services = {};
  return async (service, state) => {
    const names =
      service === 'all' ? new Set([...NODES[node].services, ...Object.keys(services)]) : [service];
    for (const name of names) await (services[name] ??= new Service(node, name)).set(state);
  };
}
