// The cluster's names, written into unbound.conf by hand.
import { inZone } from '../../lib/domain.ts';
import type { Span } from '../../openbsd/config/sources.ts';
import { type FeatureContext, isServed } from '../context.ts';
import { enclosing, unboundConf } from './conf.ts';

export function handMadeDns(context: FeatureContext): Span[] {
  const { zones, records, listen } = context.topology.dns;
  const unbound = unboundConf(context.owner);
  if (listen.length === 0) return [];
  const ourZones = new Map(zones.map(({ name, type }) => [name, type]));
  const ourNames = new Set([...zones, ...records].map(({ name }) => name));
  const inCluster = unbound.data.filter(({ name }) => enclosing(ourZones, name) !== undefined);
  const ofVips = inCluster.filter(
    ({ name, value }) =>
      records.some((ours) => ours.address === value && inZone(name, ours.name)) && isServed(context, value),
  );
  const agreeing = inCluster.filter(({ name, value }) =>
    records.some((ours) => ours.address === value && ours.name === name),
  );
  const others = inCluster.filter((record) => !ofVips.includes(record) && !agreeing.includes(record));

  // A zone goes if it takes a wildcard's place, or if it is there for the VIPs' records and for no others.
  const theirZones = unbound.zones.filter(({ name }) => {
    if (!ourNames.has(name) || enclosing(ourZones, name) === undefined) return false;
    const holds = (record: { name: string }) => inZone(record.name, name);
    return ourZones.get(name) === 'redirect' || (ofVips.some(holds) && !others.some(holds));
  });
  // A node's record that agrees with ours does no harm, and goes only along with its zone.
  const theirData = inCluster.filter(
    (record) => ofVips.includes(record) || (theirZones.length > 0 && agreeing.includes(record)),
  );

  // Lines are commented out whole, so one that holds anything else is left for the other checks to refuse.
  const found = [...theirZones, ...theirData];
  const sharing = (spans: Span[], { path, line, last }: Span) =>
    spans.filter((other) => other.line <= last && line <= other.last && other.path === path).length;
  return found.filter((span) => sharing(found, span) === sharing(unbound.options, span));
}
