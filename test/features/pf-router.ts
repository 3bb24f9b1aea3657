// A router with a WAN, an office that holds the cluster, and a guest network.
import { checkPf } from '../../src/features/pf/checks/index.ts';
import { pfWarnings } from '../../src/features/pf/checks/warnings.ts';
import { pfExpansion } from '../../src/features/pf/expansion.ts';
import { describeProblem } from '../../src/lib/errors.ts';
import { skippedInterfaces } from '../../src/openbsd/pfctl.ts';
import { ownerOf } from '../../src/operations/apply/survey.ts';
import { printed } from '../openbsd/capture.ts';
import { alias, gateway, HOSTNAME, PF, stock } from './gateway.ts';
import { capturedExpansion } from './pf-captures.ts';

export const [API, APPS, API6] = ['192.0.2.70', '192.0.2.75', '2001:db8::70'];

const GUESTS = 'igc3: flags=1<UP>\n\tinet 203.0.113.1 netmask 0xffffff00\n';
const carp = (unit) =>
  `carp${unit}: flags=1<UP>\n\tcarp: MASTER carpdev igc1 vhid ${unit} advbase 1 advskew 0\n\tgroups: carp\n${alias(`192.0.2.${unit}`)}`;

/** What follows igc1's first address in ifconfig's output. */
export const INTERFACES = {
  fresh: GUESTS,
  applied: alias(API) + alias(APPS) + GUESTS,
  ownAlias: alias('192.0.2.9') + GUESTS,
  dualStack: `\tinet6 fe80::1%igc1 prefixlen 64\n\tinet6 2001:db8::1 prefixlen 64\n${GUESTS}`,
  appliedPair: GUESTS + carp(70) + carp(75),
};

export function pool(name, address, port, more = {}) {
  const family = address.includes(':') ? 'inet6' : 'inet';
  const nodes = family === 'inet' ? ['192.0.2.71', '192.0.2.72'] : ['2001:db8::71'];
  const members = nodes.map((each) => ({ address: each }));
  const check = { type: 'tcp', port };
  return {
    name,
    kind: name,
    address,
    family,
    protocol: 'tcp',
    port,
    targetPort: port,
    members,
    check,
    ...more,
  };
}

export const POOLS = [pool('api', API, 6443), pool('ingress', APPS, 443)];

/** The refusals and warnings that a pf.conf draws. */
export function judge(
  conf,
  { interfaces = 'fresh', pools = POOLS, pair = false, routerVip, files = {}, skipped = '' } = {},
) {
  const vips = [...new Set(pools.map(({ address }) => address))].map((address) => ({
    address,
    interface: 'igc1',
    family: address.includes(':') ? 'inet6' : 'inet',
    network: address.includes(':') ? '2001:db8::/64' : '192.0.2.0/24',
  }));
  if (routerVip) vips.push({ ...vips[0], address: routerVip, purpose: 'router' });
  const links = [{ interface: 'igc1', network: '192.0.2.0/24', address: '192.0.2.1' }];
  const topology = { gateway: { name: 'gw1', interface: 'igc1' }, links, subnets: [], vips, pools };
  const own = { [PF]: `${conf}\n`, ...files };
  const hostname = `${stock[HOSTNAME]}# BEGIN ocpgw\ninet alias ${API}/32\ninet alias ${APPS}/32\n# END ocpgw\n`;
  const facts = gateway(
    { ...own, ...(interfaces === 'applied' && { [HOSTNAME]: hostname }) },
    {
      ifconfig: INTERFACES[interfaces],
      outputs: [
        [pfExpansion, printed(capturedExpansion(interfaces, own))],
        [skippedInterfaces, printed(`all\nlo0 (skip)\n${skipped}`)],
      ],
    },
  );
  const subject = { topology, facts, owner: ownerOf(facts), peerLladdrs: [], carp: pair ? {} : undefined };
  return { problems: checkPf(subject).map(describeProblem), warnings: pfWarnings(subject) };
}
