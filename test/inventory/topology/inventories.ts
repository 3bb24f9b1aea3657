import { checkInventory, readInventory } from '../../../src/inventory/read.ts';

const example = (name) => readInventory(new URL(`../../../inventory/${name}.yaml`, import.meta.url).pathname);

/** An example inventory with some keys replaced: those of its cluster, then its own. */
function varied(name) {
  return (cluster = {}, top = {}) => {
    const { clusters, ...rest } = example(name);
    return checkInventory({ ...rest, clusters: [{ ...clusters[0], ...cluster }], ...top });
  };
}

export const compact = varied('compact');
export const pair = varied('pair');

export const node = (number, more = {}) => ({
  name: `ocp${number}`,
  address: `192.0.2.${70 + number}`,
  role: 'control-plane',
  ...more,
});

export const dualStack = {
  network6: '2001:db8::/64',
  apiVip6: '2001:db8::70',
  ingressVip6: '2001:db8::75',
  nodes: [1, 2, 3].map((number) => node(number, { address6: `2001:db8::7${number}` })),
};

/** Every feature at once. */
export const everything = () =>
  compact(
    {
      ...dualStack,
      api: { allowFrom: ['198.51.100.0/24'] },
      machineConfig: { allowFrom: ['192.0.2.50'] },
      ingress: { publish: true, hostnames: ['www.example.org'] },
      shards: [{ name: 'inner', vip: '192.0.2.76', domain: 'inner.example.com', statsPort: 11936 }],
      sync: { bgp: { localAs: 64512, remoteAs: 64513, prefixes: ['203.0.113.0/24'] } },
    },
    {
      dns: { records: [{ name: 'quay.apps.ocp.example.com', address: '192.0.2.9', ptr: true }] },
      services: [
        { name: 'db', vip: '192.0.2.77', port: 5432, cluster: 'ocp', mode: 'least-states', check: 'tls' },
        { name: 'log', vip: '192.0.2.77', port: 514, protocol: 'udp', backends: ['192.0.2.81'] },
        { name: 'log6', vip: '2001:db8::77', port: 514, protocol: 'udp', cluster: 'ocp', mode: 'random' },
        {
          name: '1-local',
          vip: '192.0.2.77',
          port: 80,
          cluster: 'ocp',
          check: { type: 'http', port: 32000 },
        },
        {
          name: 'shop',
          vip: '192.0.2.78',
          port: 443,
          cluster: 'ocp',
          mode: 'source-hash',
          hostname: 'shop.example.org',
          tls: { certificate: 'shop.crt', key: 'shop.key', backendCa: 'ca.pem' },
        },
      ],
    },
  );

/** Clusters on networks of their own, each with three control-plane nodes among its nodes. */
export function fleet(clusters, nodes) {
  const cluster = (_, c) => ({
    name: `c${c}`,
    baseDomain: 'example.com',
    network: `10.${c}.0.0/16`,
    interface: `vlan${c}`,
    gatewayAddresses: { gw1: `10.${c}.0.1` },
    apiVip: `10.${c}.0.2`,
    ingressVip: `10.${c}.0.3`,
    nodes: Array.from({ length: nodes }, (_, n) => ({
      name: `n${n}`,
      address: `10.${c}.${1 + (n >> 8)}.${n & 255}`,
      role: n < 3 ? 'control-plane' : 'worker',
    })),
  });
  return compact({}, { clusters: Array.from({ length: clusters }, cluster) });
}
