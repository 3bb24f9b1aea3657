// A cluster with one Service of type LoadBalancer, for `sync` to learn from.
import { until } from '../lab/harness.js';

const SERVICE = {
  metadata: { name: 'db', namespace: 'shop' },
  spec: { type: 'LoadBalancer', ports: [{ port: 5432, nodePort: 30007 }] },
};

// Just enough of an API for one Service.
const API = `const list = (items) => JSON.stringify({ metadata: { resourceVersion: '1' }, items });
require('http').createServer(({ url }, response) => response.end(list(url.includes('/services') ? [${JSON.stringify(SERVICE)}] : [])))
  .listen(8001, '127.0.0.1')`;

const KUBECONFIG = `current-context: lab
contexts: [{ name: lab, context: { cluster: lab } }]
clusters: [{ name: lab, cluster: { server: 'http://127.0.0.1:8001', insecure-skip-tls-verify: true } }]
`;

/** Starts the API, and names it in the inventory. The Service will get 192.0.2.200. */
export async function offerService(lab) {
  await lab.write('operator', 'kubeconfig', KUBECONFIG);
  lab.spawnOn('operator', 'node', { input: API });
  await lab.changeInventory(({ clusters: [cluster] }) => {
    cluster.sync = { kubeconfig: 'kubeconfig', services: { range: '192.0.2.200-203' } };
  });
  await until(() => lab.sh('operator', 'nc -z 127.0.0.1 8001'));
}
