// Starting a daemon that the owner has switched off brings all of its old configuration back, on the WAN too.
import { readManifest } from '../../engine/plan/manifest.ts';
import type { Topology } from '../../inventory/topology/types.ts';
import { canonical, covers, isLoopback, isNumeric } from '../../lib/address.ts';
import type { Problem } from '../../lib/errors.ts';
import type { OwnerConfig } from '../../openbsd/config/owner.ts';
import { isEnabled } from '../../openbsd/config/rc-conf.ts';
import { readable, type Span } from '../../openbsd/config/sources.ts';
import { readStatements, type Statement } from '../../openbsd/config/statements.ts';
import type { Fact, Facts } from '../../openbsd/fact.ts';
import { running } from '../../openbsd/processes.ts';
import type { FeatureContext } from '../context.ts';
import { RELAYD_CONF } from '../relayd/conf.ts';
import { serverOptions } from './conf.ts';

/** Something that a daemon would open, and that the inventory does not ask for. */
type Opening = Span & { what: string };

interface Sleeper {
  daemon: string;
  openings: Opening[];
}

/** A daemon that is disabled may be running all the same. */
export function dormantFacts(topology: Topology, owner: OwnerConfig): Fact<unknown>[] {
  return sleepers(topology, owner).map(({ daemon }) => running(daemon));
}

export function checkDormant({ topology, owner, facts }: FeatureContext): Problem[] {
  const gateway = topology.gateway.name;
  return sleepers(topology, owner)
    .filter(({ daemon }) => facts.has(running(daemon)) && !facts.get(running(daemon)))
    .filter(({ daemon }) => !weEnabled(gateway, facts, daemon))
    .map(({ daemon, openings }) => ({
      place: gateway,
      cause: `${daemon} is disabled, and starting it for the cluster would bring its old configuration to life`,
      detail: openings.map(({ path, line, what }) => readable(`${path}:${line}: ${what}`)).join('\n'),
      fix: [
        'to keep these closed, remove them from the configuration or comment them out',
        `to have them open, run "rcctl enable ${daemon}"`,
      ].join('\n'),
    }));
}

/** The disabled daemons that this topology needs, and whose files open more than it asks for. */
function sleepers(topology: Topology, owner: OwnerConfig): Sleeper[] {
  const daemons = [
    { daemon: 'relayd', work: topology.pools, find: relaydOpenings },
    { daemon: 'unbound', work: topology.dns.listen, find: unboundOpenings },
    { daemon: 'bgpd', work: topology.bgp, find: bgpdOpenings },
  ];
  return daemons.flatMap(({ daemon, work, find }) => {
    const openings = isEnabled(owner.rc, daemon) ? [] : find(owner, topology);
    return openings.length > 0 && work.length > 0 ? { daemon, openings } : [];
  });
}

function weEnabled(gateway: string, facts: Facts, daemon: string): boolean {
  return readManifest(gateway, facts).tasks.some(
    ({ module, params, origin }) =>
      module === 'service' &&
      (params as { name: string }).name === daemon &&
      (origin as { enabled: boolean } | undefined)?.enabled === false,
  );
}

/** Each match in a statement, however deep in its braces, with the line that it stands on. */
function matches(statement: Statement, pattern: RegExp): Opening[] {
  const inner = statement.body.reduce((count, { words }) => count + words.length, 0);
  const heading = { ...statement, words: statement.words.slice(0, statement.words.length - inner) };
  return [heading, ...statement.body].flatMap(({ path, line, last, words }) =>
    (words.join(' ').match(pattern) ?? []).map((what) => ({ path, line, last, what })),
  );
}

function relaydOpenings({ sources }: OwnerConfig): Opening[] {
  return readStatements(sources, RELAYD_CONF).flatMap((statement) => {
    const [type = '', name = ''] = statement.words;
    const isDisabled = statement.body.some(({ words }) => words.join(' ') === 'disable');
    if (!['redirect', 'relay', 'router'].includes(type) || isDisabled) return [];
    return matches(statement, /\blisten on \S+(?: (?:tcp|udp))?(?: port (?:= )?\S+)?|^route (?!to )\S+/g).map(
      (opening) => ({ ...opening, what: `${type} ${name}: ${opening.what}` }),
    );
  });
}

function bgpdOpenings({ sources }: OwnerConfig): Opening[] {
  return readStatements(sources, '/etc/bgpd.conf').flatMap((statement) =>
    ['listen', 'neighbor', 'group', 'rtr'].includes(statement.words[0] ?? '')
      ? matches(statement, /(?<=^|\{ )(?:listen on|neighbor|rtr) \S+/g)
      : [],
  );
}

function unboundOpenings({ unbound }: OwnerConfig, { dns, links }: Topology): Opening[] {
  const isLocal = (host: string) => isLoopback(host) || /^lo\d+$/.test(host);
  const listeners = serverOptions(unbound, 'interface', 'ip-address').filter(({ values }) => {
    const [host = '', port = '53'] = (values[0] ?? '').split('@');
    return !isLocal(canonical(host)) && !(port === '53' && dns.listen.includes(canonical(host)));
  });
  const automatic = serverOptions(unbound, 'interface-automatic')
    .slice(-1)
    .filter(({ values }) => values[0] === 'yes');

  // Our own listener would answer whomever an old access-control line allows.
  const served = ['127.0.0.0/8', '::1', ...links.map(({ network }) => network), ...(dns.allowFrom ?? [])];
  const clients = serverOptions(unbound, 'access-control').filter(
    ({ values: [block = '', action = ''] }) =>
      action.startsWith('allow') && !served.some((network) => isNumeric(block) && covers(network, block)),
  );

  const remote = unbound.options.filter(({ clause }) => clause === 'remote-control');
  const isControlled = remote.findLast(({ name }) => name === 'control-enable')?.values[0] === 'yes';
  const control = remote.filter(
    ({ name, values: [host = ''] }) =>
      isControlled && name === 'control-interface' && !host.startsWith('/') && !isLocal(canonical(host)),
  );

  return [...listeners, ...automatic, ...clients, ...control].map(({ path, line, last, name, values }) => ({
    path,
    line,
    last,
    what: `${name}: ${values.join(' ')}`,
  }));
}
