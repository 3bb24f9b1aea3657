// One Node process on each host that serves or calls: hosts/agent.js, started at its first use.
import { spawn } from 'node:child_process';
import { CHECKOUT, LAB, NODES } from '../layout.js';
import { rpc } from '../rpc.js';
import { exec, inNetwork, pick } from './exec.js';

export function agents(hosts) {
  const started = {};

  function on(host) {
    pick('host', hosts, host);
    if (!started[host]) {
      const [command, ...args] = inNetwork(
        host,
        process.execPath,
        `${CHECKOUT}/test/lab/hosts/agent.js`,
        host,
      );
      const child = spawn(command, args, { stdio: ['ignore', 'ignore', 'inherit', 'pipe'], detached: true });
      started[host] = rpc(child.stdio[3]);
    }
    return started[host];
  }

  async function backend(nodes, service, state) {
    const names = nodes === 'all' ? Object.keys(NODES) : [nodes].flat();
    names.forEach((name) => pick('node', NODES, name));
    await Promise.all(names.map((name) => on(name)('backend', service, state)));
  }

  return {
    backend,
    async startBackends() {
      const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lab';
      await exec(['openssl', ...request.split(' '), '-keyout', `${LAB}/tls.key`, '-out', `${LAB}/tls.crt`]);
      await Promise.all([backend('all', 'all', 'up'), on('wan-client')('serveRoot')]);
    },
    get: (host, ...args) => on(host)('get', ...args),
    startLoad: (host, ...args) => on(host)('startLoad', ...args),
    stopLoad: (host, id) => on(host)('stopLoad', id),
  };
}
