/** Many clusters behind the lab's gw1, on the addresses that RFC 2544 sets aside for benchmarks. */
export function fleet(clusters, nodes) {
  const cluster = (_, c) => ({
    name: `c${c}`,
    baseDomain: 'example.com',
    network: `198.18.${c}.0/24`,
    gatewayAddresses: { gw1: `198.18.${c}.1` },
    apiVip: `198.18.${c}.2`,
    ingressVip: `198.18.${c}.3`,
    nodes: Array.from({ length: nodes }, (_, n) => ({
      name: `n${n}`,
      address: `198.18.${c}.${10 + n}`,
      role: n < 3 ? 'control-plane' : 'worker',
    })),
  });
  return {
    version: 1,
    gateways: [{ name: 'gw1', host: '192.0.2.1', user: 'admin', interface: 'igc1', address: '192.0.2.1' }],
    clusters: Array.from({ length: clusters }, cluster),
  };
}

/** What gw1 needs to be on the network of each. */
export const joinFleet = ({ clusters }) =>
  clusters.map(({ gatewayAddresses }) => `ifconfig igc1 inet ${gatewayAddresses.gw1}/24 alias`).join('\n');
