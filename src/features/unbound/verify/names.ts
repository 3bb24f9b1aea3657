// The names that OpenShift needs, and what each must resolve to.
import { randomBytes } from 'node:crypto';
import type { Cluster, Inventory } from '../../../inventory/schema.ts';
import { addressRecords, otherRecords } from '../../../inventory/topology/dns.ts';
import { frontRecords } from '../../../inventory/topology/front.ts';
import { addressesOf, domainOf, hostnameOf, hostsOf, present } from '../../../inventory/topology/hosts.ts';
import { isIpv6 } from '../../../lib/address.ts';
import { inZone } from '../../../lib/domain.ts';
import type { ClauseId } from '../../clauses.ts';
import { type Question, type Resolver, valueOf } from './resolvers.ts';
import { notChecked, type Outcomes, passUnless } from '../../verdict.ts';

export interface Expectation extends Question {
  clause: ClauseId;
  /** Whether users outside the cluster need it too. */
  public: boolean;
  /** How to fix it, if that is the same whoever serves the names. */
  fix?: string;
  /** What is wrong with these values, if anything. */
  fault(values: string[]): string | undefined;
}

/** New each time, so that no cache and no record made for the purpose can answer. */
const madeUp = () => `ocpgw-${randomBytes(4).toString('hex')}`;

function forward(clause: ClauseId, name: string, addresses: string[], isPublic = true): Expectation[] {
  return (['A', 'AAAA'] as const).flatMap((type) => {
    const wanted = addresses.filter((address) => isIpv6(address) === (type === 'AAAA')).sort();
    const fault = (values: string[]) => {
      if (values.length === 0) return `${name} has no ${type} record; it should be ${wanted.join(', ')}`;
      const same = values.toSorted().join() === wanted.join();
      return same ? undefined : `${name} is ${values.join(', ')}; it should be ${wanted.join(', ')}`;
    };
    return wanted.length > 0
      ? { clause, name: name.replace('*', madeUp), type, public: isPublic, fault }
      : [];
  });
}

function pointer(
  clause: ClauseId,
  address: string,
  wanted: string,
  fits: (names: string[]) => boolean,
): Expectation {
  const fault = (names: string[]) => {
    if (names.length === 0) return `${address} has no PTR record; it should be ${wanted}`;
    return fits(names) ? undefined : `${address} points to ${names.join(' and ')}; it should be ${wanted}`;
  };
  return { clause, name: address, type: 'PTR', public: false, fault };
}

export function clusterNames(cluster: Cluster): Expectation[] {
  const domain = domainOf(cluster);
  const hosts = hostsOf(cluster);
  const api = present(cluster.apiVip, cluster.apiVip6);
  const ingress = present(cluster.ingressVip, cluster.ingressVip6);
  const wildcard = (values: string[]) =>
    values.length > 0
      ? `*.${domain} is ${values.join(', ')}: the installer refuses that, and pods' lookups of outside names would end there`
      : undefined;
  return [
    ...forward('dns-api', `api.${domain}`, api),
    ...forward('dns-api-int', `api-int.${domain}`, api, false),
    ...[`*.apps.${domain}`, `console-openshift-console.apps.${domain}`].flatMap((name) =>
      forward('dns-apps', name, ingress),
    ),
    ...cluster.shards.flatMap((shard) =>
      forward('dns-apps', `*.${shard.domain}`, present(shard.vip, shard.vip6)),
    ),
    ...hosts.flatMap((host) => forward('dns-hosts', hostnameOf(host, cluster), addressesOf([host]), false)),
    ...api
      // A single node that is its own API keeps its one PTR.
      .filter((address) => !addressesOf(hosts).includes(address))
      .map((address) =>
        pointer('dns-api-ptr', address, `api.${domain}`, (names) =>
          names.some((name) => [`api.${domain}`, `api-int.${domain}`].includes(name)),
        ),
      ),
    // A node takes its name from its PTR. Without a `hostname`, the owner's may lie in any domain.
    ...hosts.flatMap((host) =>
      addressesOf([host]).map((address) =>
        pointer(
          'dns-host-ptr',
          address,
          `${hostnameOf(host, cluster)} alone`,
          ([name = '', ...more]) =>
            more.length === 0 && (host.hostname ? name === host.hostname : name.startsWith(`${host.name}.`)),
        ),
      ),
    ),
    ...(['A', 'AAAA'] as const).map((type): Expectation => ({
      clause: 'dns-no-wildcard',
      name: `${madeUp()}.${domain}`,
      type,
      public: true,
      fault: wildcard,
      fix: `remove the wildcard record or redirect zone above ${domain}, or exempt the cluster: give ${domain} a record of its own in that zone, or add 'local-zone: "${domain}." static' to unbound.conf`,
    })),
    ...cluster.ingress.hostnames.flatMap((name) => forward('dns-extra', name, ingress, false)),
  ];
}

/** An alias that is a wildcard, or leads to another alias, may be served as what it stands for, and is left out. */
function nonAddresses({ records }: Inventory['dns']): Expectation[] {
  const all = otherRecords(records);
  const isAlias = (target: string) =>
    all.some(({ name, type }) => type === 'CNAME' && inZone(target, `${name.replace('*.', '')}.`));
  return all
    .filter(({ name, type, data }) => type !== 'CNAME' || !(name.startsWith('*.') || isAlias(data)))
    .map(({ name, type, data }) => ({
      clause: 'dns-extra',
      name,
      type,
      public: false,
      fault: (values) =>
        values.includes(valueOf(type, data)) ? undefined : `${name} lacks the ${type} record ${data}`,
    }));
}

/** Services' host names and extra records. A name may have several addresses. */
export function otherNames(inventory: Inventory): Expectation[] {
  const { services, dns } = inventory;
  const addresses = new Map<string, Set<string>>();
  for (const { name, address } of [
    ...addressRecords(dns.records),
    ...frontRecords(inventory),
    ...services.map(({ hostname, vip }) => ({ name: hostname, address: vip })),
  ])
    if (name) addresses.set(name, (addresses.get(name) ?? new Set<string>()).add(address));
  return [
    ...[...addresses].flatMap(([name, all]) => forward('dns-extra', name, [...all], false)),
    ...nonAddresses(dns),
  ];
}

export async function nameOutcomes(
  expectations: Expectation[],
  resolver: Resolver,
  fix: string,
): Promise<Outcomes> {
  const answers = await resolver.ask(expectations);
  const place = `resolver ${resolver.address}`;
  const asked = expectations.map((expectation, index) => ({ ...expectation, values: answers[index] }));
  return Object.fromEntries(
    [...new Set(expectations.map(({ clause }) => clause))].map((clause) => {
      const own = asked.filter((question) => question.clause === clause);
      // A made-up name is asked upstream, and a site without the Internet gets no answer there.
      const counted = clause === 'dns-no-wildcard' ? own.filter(({ values }) => values) : own;
      const problems = counted.flatMap((question) => {
        const { name, type, values } = question;
        const cause = values ? question.fault(values) : `the question for ${name} ${type} fails`;
        return cause ? { place, cause, fix: question.fix ?? fix } : [];
      });
      const unanswered = problems.length === 0 && counted.length < own.length;
      return [
        clause,
        unanswered ? notChecked(`${place} gets no answer from upstream`) : passUnless(problems, place),
      ];
    }),
  );
}
