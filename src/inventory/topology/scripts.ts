import { Refusal } from '../../lib/errors.ts';
import type { Cluster } from '../schema.ts';
import { narrow } from './hosts.ts';

/**
 * The clusters whose routers the check script probes. relayd runs one script at a time, and a silent node costs
 * it a second, so a round has room for as many nodes as the interval has seconds.
 */
export function scriptedClusters(clusters: Cluster[], interval: number): Set<Cluster> {
  const scripted = new Set<Cluster>();
  let room = interval;
  for (const wish of ['script', 'auto']) {
    for (const cluster of clusters.filter(({ ingress }) => ingress.probe === wish)) {
      const runs = narrow(cluster, cluster.ingress).length * (cluster.ingressVip6 ? 2 : 1);
      if (runs <= room) {
        scripted.add(cluster);
        room -= runs;
      } else if (wish === 'script') {
        throw new Refusal({
          place: `cluster ${cluster.name}`,
          cause: `the check script would run ${runs} times a round, one at a time, and a round has room for ${room}`,
          fix: 'set ingress.probe to http, or narrow the pool with ingress.nodes or ingress.roles',
        });
      }
    }
  }
  return scripted;
}
