// The owner's zones, records and views that cannot stand beside ours.
import { isIpv6 } from '../../lib/address.ts';
import type { Problem } from '../../lib/errors.ts';
import { type FeatureContext, locate } from '../context.ts';
import { type Local, type LocalZone, PLAIN_VIEW_NAME, unboundConf } from './conf.ts';
import type { Names, OwnersUnbound, OwnersView } from './owner.ts';
import { holdsRecords, viewsToServe } from './zones.ts';

export const OR_NO_DNS = 'or switch DNS off in the inventory';

export function checkNames(context: FeatureContext, site: OwnersUnbound): Problem[] {
  const unbound = unboundConf(context.owner);
  return [
    ...checkZones(context, unbound.zones.concat(unbound.delegations), site),
    ...checkData(context, unbound),
    ...checkAliases(context, unbound),
    ...viewsToServe(context.topology, site).flatMap((view) => checkView(context, view)),
  ];
}

function checkView(context: FeatureContext, view: OwnersView): Problem[] {
  const clause = unboundConf(context.owner).views.find(({ name }) => name === view.name)!;
  const problem = (why: string, fix: string) => ({
    ...locate(context, clause.options[0]!),
    cause: `the cluster's clients are in your view "${view.name}", ${why}`,
    fix: `${fix}, ${OR_NO_DNS}`,
  });
  if (!PLAIN_VIEW_NAME.test(view.name))
    return [
      problem('whose name cannot be given to unbound-control', 'name it with letters, digits, _, . and -'),
    ];
  if (!view.hook)
    return [
      problem(
        'and there is no telling where in it our include can go',
        `give its "name:" a line of its own, unlike any line above it (a comment at the end will do)`,
      ),
    ];
  return [
    ...checkZones(context, clause.zones, view),
    ...checkData(context, clause),
    ...checkAliases(context, clause),
  ];
}

const wildcardsOf = ({ topology }: FeatureContext) =>
  new Set(topology.dns.zones.filter(({ type }) => type === 'redirect').map(({ name }) => name));

/** A zone above or below a name of ours stays in force. Only one at the very name can clash. */
function checkZones(context: FeatureContext, zones: LocalZone[], { zones: types }: Names): Problem[] {
  const wildcards = wildcardsOf(context);
  const names = new Set([...wildcards, ...context.topology.dns.records.map(({ name }) => name)]);
  return zones
    .filter(({ name, type }) => names.has(name) && type !== 'nodefault')
    .flatMap((zone) => {
      const { name, type } = zone;
      const isLocal = !type.endsWith('-zone');
      const problem = (cause: string) => ({
        ...locate(context, zone),
        cause: `your ${isLocal ? 'local-zone' : type} ${name} ${cause}`,
        fix: `remove ${isLocal ? 'this line' : 'this clause'} or narrow it to the names below, ${OR_NO_DNS}`,
      });
      if (wildcards.has(name)) return problem(`claims the same names as the inventory's *.${name}`);
      if (!isLocal || holdsRecords(types.get(name) ?? type)) return [];
      return problem("would not give everyone the inventory's answer for that name, and that alone");
    });
}

/** A CNAME stands alone, whether it is ours or the owner's. checkData sees to the names that we give an address. */
function checkAliases(context: FeatureContext, { data }: Local): Problem[] {
  const { others, records } = context.topology.dns;
  const types = new Map(others.map(({ name, type }) => [name, type]));
  return data
    .filter(({ name, type }) => types.has(name) && [type, types.get(name)].includes('CNAME'))
    .filter(({ name }) => !records.some((record) => record.name === name))
    .map((record) => ({
      ...locate(context, record),
      cause: `${record.name} has this ${record.type} record here, and a ${types.get(record.name)} record in the inventory`,
      fix: 'remove one of the two',
    }));
}

function checkData(context: FeatureContext, { data }: Local): Problem[] {
  const { zones, records } = context.topology.dns;
  const ours = new Map<string, string[]>();
  for (const { name, address } of records) ours.set(name, [...(ours.get(name) ?? []), address]);
  // Clients of these would try an address of the other family too, and find no cluster there.
  const strict = new Set(
    zones.flatMap(({ name, type }) => (type === 'redirect' ? name : [`api.${name}`, `api-int.${name}`])),
  );
  return data
    .filter(({ name, type }) => ours.has(name) && ['A', 'AAAA', 'CNAME'].includes(type))
    .flatMap((record) => {
      const { name, type, value } = record;
      const rivals = ours
        .get(name)!
        .filter((address) => strict.has(name) || type === 'CNAME' || isIpv6(address) === (type === 'AAAA'));
      if (rivals.length === 0 || rivals.includes(value)) return [];
      const cause = `${name} is ${value} here, and ${rivals.join(', ')} in the inventory`;
      return { ...locate(context, record), cause, fix: 'remove this line' };
    });
}
