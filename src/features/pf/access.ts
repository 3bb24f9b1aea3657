// Who gains or loses access by a plan. It speaks for our own rules; the owner's blocks hold on top of them.
import { writtenFile } from '../../engine/modules/task.ts';
import type { Effect } from '../../engine/plan/effect.ts';
import type { Pool } from '../../inventory/topology/types.ts';
import { covers, isNumeric } from '../../lib/address.ts';
import { inRange } from '../../lib/ports.ts';
import {
  accessEffect,
  endpoints,
  groupBy,
  lacking,
  listOf,
  poolTitle,
  type Side,
  subject,
  type Transition,
} from '../effects.ts';
import type { OwnersPf } from './owner.ts';
import { linkOf, listedClients } from './variables/admissions.ts';

const WAN = 'anyone on the WAN';
const ROUTED = 'any other inside network that pf.conf lets through';
const FIRST_RELEASE = '0.1.0';

/** One port, and the clients that our rules let reach it. */
interface Grant {
  title: string;
  address?: string | undefined;
  port: number;
  clients: string[];
  /** The owner's own configuration may let in a client that we do not. */
  shared: boolean;
}

function poolGrants(pool: Pool, { topology }: Side): Grant[] {
  const { address, port, allowFrom, publish } = pool;
  const title = poolTitle(pool);
  const clients = allowFrom ?? [linkOf(address, topology).network, ...listedClients(pool, topology), ROUTED];
  const published = { title, address: 'the WAN address', port, clients: allowFrom ?? [WAN], shared: false };
  return [{ title, address, port, clients, shared: !allowFrom }, ...(publish ? [published] : [])];
}

/** The first release chose the resolver's clients by other rules, so they are read from the anchor that it wrote. */
function firstDnsClients({ tasks }: Side): string[] {
  const anchor = tasks.find((task) => writtenFile(task)?.path === '/etc/ocpgw/pf.conf');
  const { content = '' } = (anchor?.params ?? {}) as { content?: string };
  const table = /^pass in quick .* from (<\S+>) to .* port 53$/m.exec(content)?.[1];
  const [, rest = ''] = content.split(`table ${table} const {`);
  return rest.slice(0, rest.indexOf('}')).match(/\S+/g) ?? [];
}

function grantsOf(side: Side): Grant[] {
  return [
    ...side.topology.pools.flatMap((pool) => poolGrants(pool, side)),
    ...side.openings.map(({ name, port, clients, addresses, ownersAddresses = [] }) => ({
      title: `the gateway's ${name.toUpperCase()}`,
      port,
      clients: side.release === FIRST_RELEASE && port === 53 ? firstDnsClients(side) : clients,
      shared: !addresses || ownersAddresses.some((address) => addresses.includes(address)),
    })),
  ];
}

const isBlock = (client: string) => client.split('-').every(isNumeric);
const includes = (outer: string, inner: string) => isBlock(outer) && isBlock(inner) && covers(outer, inner);

/** For each of `these` grants, the clients that `those` do not have, and what `those` grant on that port. */
function surplus(these: Grant[], those: Grant[]) {
  const key = ({ title, address, port }: Grant) => `${title} ${address} ${port}`;
  // Several openings, or the pools behind one front address, may share a port.
  const others = new Map(
    groupBy(those, key).map((same) => [
      key(same[0]),
      { ...same[0], clients: same.flatMap(({ clients }) => clients) },
    ]),
  );
  return these.flatMap((grant) => {
    const other = others.get(key(grant));
    const known = other?.clients ?? [];
    const clients = lacking(grant.clients, known).filter(
      (client) => !known.some((it) => includes(it, client)),
    );
    return clients.length > 0 ? { ...grant, clients, other } : [];
  });
}

/** A host goes by its name. No client is ever left out, however long the list is. */
function sentences(
  grants: (Grant & { ending?: string })[],
  verb: string,
  names: Map<string, string>,
): string[] {
  const groups = groupBy(grants, ({ clients, ending }) => `${clients.join()} ${ending}`);
  return groups.map((group) => {
    const [{ clients, ending = '' }] = group;
    const who = clients.map((client) => names.get(client) ?? client);
    return `${subject(who, `${verb}s`, verb, Infinity)} access to ${listOf(endpoints(group), Infinity)}${ending}`;
  });
}

function grantChanges({ before, after }: Transition): string[] {
  const [from, to] = [grantsOf(before), grantsOf(after)];
  const namesOn = ({ topology }: Side) =>
    new Map(topology.pools.flatMap(({ members }) => members.map(({ address, name }) => [address, name])));
  const gained = surplus(to, from);
  const lost = surplus(from, to).map(({ other, ...grant }) => {
    const stay = other?.clients.some((kept) => grant.clients.some((client) => includes(client, kept)));
    const ending = [
      stay ? ', except for the clients that stay listed' : '',
      (other ?? grant).shared && (other || !grant.address) ? ', unless your own configuration allows it' : '',
    ];
    return { ...grant, ending: ending.join('') };
  });
  const onWan = gained.filter(({ address }) => address && !isNumeric(address));
  const inside = gained.filter((grant) => !onWan.includes(grant));
  return [
    ...sentences(onWan, 'gain', namesOn(after)),
    ...sentences(lost, 'lose', namesOn(before)),
    ...sentences(inside, 'gain', namesOn(after)),
  ];
}

/** The gateway also guards some ports on the nodes' own addresses. */
function privatePortChanges({ before, after }: Transition): string[] {
  const only = (these: Side, those: Side) =>
    lacking(these.topology.privatePorts, those.topology.privatePorts, ({ name }) => name);
  const ports = (all: { ports: number[] }[]) => listOf(all.flatMap(({ ports }) => ports.map(String)));
  const [closed, opened] = [only(after, before), only(before, after)];
  return [
    ...(closed.length > 0 ? [`other networks lose access to the nodes' own ports ${ports(closed)}`] : []),
    ...(opened.length > 0 ? [`only pf.conf now guards the nodes' own ports ${ports(opened)}`] : []),
  ];
}

/** The first release passed every inside network to the VIPs, ahead of the owner's rules. */
function releaseChanges({ before, after }: Transition, owners: OwnersPf): string[] {
  const [was, is] = [before, after].map(({ release }) => release === FIRST_RELEASE);
  const open = after.topology.pools.filter(({ allowFrom }) => !allowFrom);
  if (was === is || before.tasks.length === 0 || after.tasks.length === 0) return [];
  if (is)
    return [`every inside network reaches the VIPs whatever pf.conf says, as in release ${FIRST_RELEASE}`];

  const clusters = after.topology.links.map(({ network }) => network);
  const attached = Object.entries(owners.networks)
    .flatMap(([name, networks]) => (owners.egress?.includes(name) ? [] : networks))
    .filter((network) => !clusters.includes(network))
    .filter((network) => open.some(({ address }) => address.includes(':') === network.includes(':')));
  const others = listOf([...attached, 'any network behind a router'], Infinity);
  const mayBlock = ({ targetPort, port, tls }: Pool) =>
    owners.blockedPorts?.some((range) => inRange(range, tls ? port : targetPort));
  const named = (pools: Pool[]) =>
    listOf(endpoints(pools.map((pool) => ({ ...pool, title: poolTitle(pool) }))), Infinity);
  const [blocked, passed] = [open.filter(mayBlock), open.filter((pool) => !mayBlock(pool))];
  return [
    blocked.length > 0 &&
      `by the upgrade, ${others} ${attached.length > 0 ? 'lose' : 'loses'} access to ${named(blocked)}, unless pf.conf passes them to the nodes; to keep it, list them in allowFrom`,
    passed.length > 0 &&
      `after the upgrade, pf.conf decides whether ${others} may reach ${named(passed)}; it has no inbound block for these ports`,
    'by the upgrade, a client that a "block quick" in pf.conf stops loses access to the VIPs and to the ports that we open',
  ].filter((line) => line !== false);
}

export function accessEffects(transition: Transition, owners: OwnersPf): Effect[] {
  return [
    ...releaseChanges(transition, owners),
    ...grantChanges(transition),
    ...privatePortChanges(transition),
  ].map(accessEffect);
}
