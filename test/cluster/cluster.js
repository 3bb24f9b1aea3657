// A lab whose ocp1 runs a real kube-apiserver and etcd. Sync reaches it by name, through the gateway's DNS and the
// API VIP, with the token of the service account that inventory/sync-rbac.yaml makes.
import { readFileSync } from 'node:fs';
import { parseAllDocuments, stringify } from 'yaml';
import { succeed } from '../e2e/serving.js';
import { CHECKOUT, startLab, until, WORK } from '../lab/harness.js';
import { node, ROUTE_DEFINITION } from './objects.js';
import { API_SERVER, ETCD } from './programs.js';

const HOME = '/run/lab/kubernetes';
const ADMIN_TOKEN = 'lab-administrator';

const KEYS = `mkdir -p ${HOME}; cd ${HOME}
openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=api -keyout key.pem -out certificate.pem \
	-addext subjectAltName=DNS:api.ocp.example.com,IP:192.0.2.71
echo ${ADMIN_TOKEN},admin,admin,system:masters >tokens.csv`;

const RUN_ETCD = `cd ${HOME}; exec '${ETCD}' --data-dir etcd >etcd.log 2>&1`;
const RUN_API_SERVER = `cd ${HOME}; exec '${API_SERVER}' --etcd-servers http://127.0.0.1:2379 \
	--bind-address 192.0.2.71 --advertise-address 192.0.2.71 --service-cluster-ip-range 172.30.0.0/16 \
	--tls-cert-file certificate.pem --tls-private-key-file key.pem --cert-dir . --token-auth-file tokens.csv \
	--authorization-mode RBAC --service-account-issuer https://api.ocp.example.com \
	--service-account-key-file key.pem --service-account-signing-key-file key.pem >>api.log 2>&1`;

function collectionOf({ apiVersion, kind, metadata: { namespace } }) {
  const plural = kind.toLowerCase().replace(/s$/, 'se') + 's';
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`;
}
const pathOf = (object) => `${collectionOf(object)}/${object.metadata.name}`;

function administrator(lab) {
  const command = `node '${CHECKOUT}/test/cluster/admin.js' ${HOME}/certificate.pem ${ADMIN_TOKEN}`;
  const call = async (...requests) =>
    JSON.parse(await lab.sh('ocp1', command, { input: JSON.stringify(requests) }));
  return {
    call,
    create: (...objects) =>
      call(...objects.map((body) => ({ method: 'POST', path: collectionOf(body), body }))),
    remove: (...objects) => call(...objects.map((object) => ({ method: 'DELETE', path: pathOf(object) }))),
    patch: (object, body, part = '') => call({ method: 'PATCH', path: pathOf(object) + part, body }),
    async addressOf(service) {
      const [{ status }] = await call({ method: 'GET', path: pathOf(service) });
      return status.loadBalancer.ingress?.[0].ip;
    },
  };
}

async function writeKubeconfig(lab, admin) {
  const manifests = parseAllDocuments(readFileSync(`${CHECKOUT}/inventory/sync-rbac.yaml`, 'utf8'));
  for (const manifest of manifests) await admin.create(manifest.toJS());
  const path = '/api/v1/namespaces/ocpgw/serviceaccounts/sync/token';
  const [{ status }] = await admin.call({ method: 'POST', path, body: { spec: {} } });
  const cluster = {
    server: 'https://api.ocp.example.com:6443',
    'certificate-authority': `${HOME}/certificate.pem`,
  };
  const kubeconfig = {
    clusters: [{ name: 'ocp', cluster }],
    users: [{ name: 'sync', user: { token: status.token } }],
    contexts: [{ name: 'ocp', context: { cluster: 'ocp', user: 'sync' } }],
    'current-context': 'ocp',
  };
  await lab.write('operator', `${WORK}/kubeconfig`, stringify(kubeconfig));
}

/** Resolves when `sync` has been applied with the inventory, and the API answers through the VIP. */
export async function startCluster(sync, { pair = false } = {}) {
  const lab = await startLab({ pair });
  const ready = (host, server) =>
    until(
      () => lab.sh(host, `curl -fsS -m 2 --cacert ${HOME}/certificate.pem https://${server}:6443/readyz`),
      120,
    );
  let server;
  const cluster = {
    ...administrator(lab),
    lab,
    async startApi() {
      server = lab.spawnOn('ocp1', RUN_API_SERVER);
      await ready('ocp1', '192.0.2.71');
    },
    async killApi() {
      await server.kill('SIGKILL');
      await server.done;
    },
    signalApi: (signal) => server.kill(signal),
  };
  try {
    await lab.backend(['ocp1', 'ocp2', 'ocp3', 'bootstrap'], 'api', 'stopped');
    await lab.sh('ocp1', KEYS);
    lab.spawnOn('ocp1', RUN_ETCD);
    await cluster.startApi();
    await writeKubeconfig(lab, cluster);
    await cluster.create(
      ROUTE_DEFINITION,
      ...[1, 2, 3].map((n) => node(`ocp${n}`, `192.0.2.7${n}`, 'master', 'worker')),
    );
    await lab.changeInventory(({ clusters }) => (clusters[0].sync = { kubeconfig: 'kubeconfig', ...sync }));
    await succeed(lab, 'apply');
    await ready('operator', 'api.ocp.example.com');
  } catch (error) {
    await lab.stop();
    throw error;
  }
  return cluster;
}

/** The runs of sync that the first gateway has a snapshot of. */
export async function syncRuns(lab) {
  const all = await lab.sh('gw1', 'cat /var/db/ocpgw/snapshots/*/snapshot.json');
  return all.split('\n').filter((line) => /"command": ?"sync"/.test(line)).length;
}
