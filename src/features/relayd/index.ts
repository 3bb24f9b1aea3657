// The load balancer.
import { servedPools } from '../../inventory/topology/pools.ts';
import { firstLook, secondLook } from '../../openbsd/processes.ts';
import { dormantFacts } from '../dormant.ts';
import type { Feature } from '../feature.ts';
import { checkRelayd, relaydListeners } from './checks.ts';
import { ownersRelayd, type OwnersRelayd, RELAYD_CONF, relaydConf, relaydFiles } from './conf.ts';
import { relaydEffects } from './effects.ts';
import { handMadeRedirects, redirectGaps } from './hand-made.ts';
import { healthFacts } from './health.ts';
import { poolsThatServed } from './served-pools.ts';
import { relaydFindings, relaydStatus } from './status.ts';
import { relaydVariables } from './variables.ts';

export const relayd: Feature<OwnersRelayd> = {
  name: 'relayd',
  runsDaemon: ({ pools }) => servedPools(pools).length > 0,
  files: relaydFiles,
  facts: firstLook('relayd'),
  laterFacts: (topology, owner) =>
    topology.pools.length > 0
      ? [...secondLook('relayd', owner.facts), ...dormantFacts('relayd', relaydListeners, topology, owner)]
      : [],
  survey: ownersRelayd,
  stock: { services: [] },
  relies(owner) {
    const { services } = relaydConf(owner);
    const redirects = services.some(({ type }) => type === 'redirect');
    return { relayd: services.length > 0, relaydAnchor: redirects, forwarding: redirects };
  },
  handMade: handMadeRedirects,
  adoptionWarnings: redirectGaps,
  refusals: checkRelayd,
  variables: ({ inventory, topology }, owners, { blockedPorts }) => ({
    relayd: relaydVariables(inventory, topology, owners, blockedPorts),
  }),
  traces: {
    role: 'relayd',
    shared: [RELAYD_CONF, '/etc/daily.local'],
    main: '/etc/ocpgw/relayd.conf',
    others: [
      '/etc/login.conf.d/relayd',
      '/etc/ocpgw/boot.sh',
      '/etc/ocpgw/served.sh',
      '/usr/local/bin/ocp_router_check',
    ],
  },
  effects: relaydEffects,
  statusFacts: [...healthFacts, poolsThatServed],
  status: (session, { topology }) => relaydStatus(session, topology),
  findings: relaydFindings,
};
