// The nodes as BGP neighbours, for MetalLB.
import type { Topology } from '../../inventory/topology/types.ts';
import type { OwnerConfig } from '../../openbsd/config/owner.ts';
import { configFiles } from '../../openbsd/config/sources.ts';
import { readStatements } from '../../openbsd/config/statements.ts';
import { checkDormant, dormantFacts, type DormantLine, dormantLines } from '../dormant.ts';
import type { Feature } from '../feature.ts';

const BGPD_CONF = '/etc/bgpd.conf';

function bgpdListeners({ sources }: OwnerConfig): DormantLine[] {
  return readStatements(sources, BGPD_CONF).flatMap((statement) =>
    ['listen', 'neighbor', 'group', 'rtr'].includes(statement.words[0] ?? '')
      ? dormantLines(statement, /(?<=^|\{ )(?:listen on|neighbor|rtr) \S+/g)
      : [],
  );
}

const runsDaemon = ({ bgp }: Topology) => bgp.length > 0;

export const bgpd: Feature = {
  name: 'bgpd',
  runsDaemon,
  files: configFiles(
    String.raw`show("${BGPD_CONF}", "bgpd", \&follow_pf, qr/\b(password|key)[ \t]+("[^"\n]*"|\S+)/);`,
  ),
  laterFacts: (topology, owner) =>
    runsDaemon(topology) ? dormantFacts('bgpd', bgpdListeners, topology, owner) : [],
  relies({ sources }) {
    const peers = /^\s*(neighbor|include)\s/m.test(sources.files.get(BGPD_CONF) ?? '');
    return { bgpd: peers, forwarding: peers };
  },
  refusals: (context) => (runsDaemon(context.topology) ? checkDormant(context, 'bgpd', bgpdListeners) : []),
  openings({ bgp }) {
    const clients = bgp.flatMap(({ neighbours }) => neighbours);
    if (clients.length === 0) return [];
    return [
      { name: 'bgp', purpose: 'BGP sessions, which the nodes open', protocols: ['tcp'], port: 179, clients },
    ];
  },
  variables: ({ topology: { bgp } }) => ({
    bgpd: { enabled: bgp.length > 0, localAs: bgp[0]?.localAs, groups: bgp },
  }),
  traces: { role: 'bgpd', shared: [BGPD_CONF], main: '/etc/ocpgw/bgpd.conf' },
};
