import type { Problem } from '../../errors.ts';
import { running } from '../../openbsd/processes.ts';
import { isLoopback } from '../net.ts';
import { unboundAddresses } from '../survey.ts';
import { serverOptions, UNBOUND_CONF, within, type LocalData } from '../unbound-conf.ts';
import { at, type Subject } from './subject.ts';
import { checkDaemon } from './system.ts';

export function checkUnbound(subject: Subject): Problem[] {
  if (subject.topology.dns.listen.length === 0) return [];
  return [
    ...checkDaemon(subject, 'unbound', 'c', UNBOUND_CONF),
    ...checkPort(subject),
    ...checkUnwind(subject),
    ...checkAccess(subject),
    ...checkZones(subject),
    ...subject.owner.unbound.data.flatMap((data) => checkData(subject, data) ?? []),
  ];
}

const OR_NO_DNS = 'or switch DNS off in the inventory';

function checkPort(subject: Subject): Problem[] {
  const port = serverOptions(subject.owner.unbound, 'port').at(-1);
  if (!port || port.values[0] === '53') return [];
  return [
    {
      ...at(subject, port),
      cause: 'unbound does not listen on port 53, where the nodes will ask',
      fix: `remove this line and write "interface: ADDRESS@${port.values[0]}" for your own use, ${OR_NO_DNS}`,
    },
  ];
}

/** A narrower netblock of ours overrides a wider one of the owner's, but none may be given twice. */
function checkAccess(subject: Subject): Problem[] {
  return serverOptions(subject.owner.unbound, 'access-control')
    .filter(({ values: [block, action] }) =>
      subject.topology.links.some(({ network }) => network === block && !action?.startsWith('allow')),
    )
    .map((option) => ({
      ...at(subject, option),
      cause: "unbound turns the cluster's own network away",
      fix: `remove this line, ${OR_NO_DNS}`,
    }));
}

/** unwind binds only loopback, so an unbound that keeps off it can run alongside. */
function checkUnwind(subject: Subject): Problem[] {
  const flags = subject.owner.rc.get('unwind_flags');
  const enabled = flags && flags.value !== 'NO';
  if (!enabled && !subject.facts.get(running('unwind'))) return [];
  const addresses = unboundAddresses(subject.owner);
  const overlaps = (address: string) => isLoopback(address) || address === '0.0.0.0' || address === '::';
  if (addresses.length > 0 && !addresses.some(overlaps)) return [];
  return [
    {
      ...(enabled ? at(subject, flags) : { place: subject.topology.gateway.name }),
      cause: 'unwind takes port 53 on loopback, where unbound listens too',
      fix: `run "rcctl stop unwind; rcctl disable unwind", ${OR_NO_DNS}`,
    },
  ];
}

/** A zone of the owner's clashes if it has the name of one of ours, or if one of the two would hide the other. */
function checkZones(subject: Subject): Problem[] {
  const { zones, records } = subject.topology.dns;
  return subject.owner.unbound.zones.flatMap((theirs) => {
    const isLocal = !theirs.type.endsWith('-zone');
    const ours = zones.findLast(({ name, type }) => {
      if (!within(theirs.name, name)) return false;
      if (!isLocal) return type !== 'transparent';
      return (
        theirs.name === name || type === 'redirect' || records.some((each) => within(each.name, theirs.name))
      );
    });
    if (!ours) return [];
    return {
      ...at(subject, theirs),
      cause: `your ${isLocal ? 'local-zone' : theirs.type} ${theirs.name} clashes with the cluster's ${ours.type} zone ${ours.name}`,
      fix: `remove ${isLocal ? 'this line' : 'this clause'}, ${OR_NO_DNS}`,
    };
  });
}

function checkData(subject: Subject, data: LocalData): Problem | undefined {
  const { zones, records } = subject.topology.dns;
  const problem = (cause: string) => ({ ...at(subject, data), cause, fix: 'remove this line' });
  const wildcard = zones.find(({ name, type }) => type === 'redirect' && data.name.endsWith(`.${name}`));
  if (wildcard)
    return problem(`unbound allows no record below ${wildcard.name}, which answers for all its names`);

  const typeOf = (address: string) => (address.includes(':') ? 'AAAA' : 'A');
  const rivals = records.filter(
    ({ name, address }) => name === data.name && (data.type === 'CNAME' || data.type === typeOf(address)),
  );
  if (rivals.length === 0 || rivals.some(({ address }) => address === data.value)) return undefined;
  const wanted = rivals.map(({ address }) => address).join(', ');
  return problem(`${data.name} is ${data.value} here, and ${wanted} in the inventory`);
}
