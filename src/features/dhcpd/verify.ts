// Whether a gateway has each reservation, and whether the running dhcpd makes an offer.
import { readFileSync } from 'node:fs';
import type { DhcpGroup } from '../../inventory/topology/dhcp.ts';
import { contains, fromNumber, isNumeric, rangeOf } from '../../lib/address.ts';
import { asset } from '../../lib/assets.ts';
import type { Problem } from '../../lib/errors.ts';
import type { Fact, Facts } from '../../openbsd/fact.ts';
import { fileState } from '../../openbsd/files.ts';
import { interfaces } from '../../openbsd/ifconfig.ts';
import { serviceRunning } from '../../openbsd/rcctl.ts';
import { sh } from '../../openbsd/shell.ts';
import { APPLY, when } from '../status.ts';
import { notChecked, type Outcome, passUnless, type VerifyRequest, worst } from '../verdict.ts';
import { handsOut, readDhcpdConf, subnetAt } from './conf.ts';
import { DHCPD_CONF, readFlags } from './flags.ts';
import { currentFlags } from './interfaces.ts';
import { servedGroups } from './variables.ts';

export const clauses = {
  'dhcp-reservations': 'Each node has its reservation',
  'dhcp-offer': 'dhcpd offers a node its address',
};

const isRunning = serviceRunning('dhcpd');

function discovery({ network, hosts }: DhcpGroup): Fact<{ log: string; error: string }> {
  const script = readFileSync(asset('src/features/dhcpd/discover.pl'), 'utf8');
  return {
    command: sh`perl -e ${script} ${fromNumber(rangeOf(network).last)} ${hosts[0]!.mac}`,
    parse: ({ stdout, stderr }) => ({ log: stdout.toString(), error: stderr.trim() }),
  };
}

function reservationProblems(place: string, group: DhcpGroup, facts: Facts): Problem[] {
  if (!facts.get(isRunning)) return [{ place, cause: 'dhcpd is not running', fix: APPLY }];
  const conf = readDhcpdConf(DHCPD_CONF, facts.get(fileState(DHCPD_CONF))?.content.toString('latin1') ?? '');
  const flags = readFlags(facts.get(currentFlags));
  const isHere = (address: string) => isNumeric(address) && contains(group.network, address);
  const listens = facts
    .get(interfaces)
    .some(
      ({ name, addresses }) =>
        (flags.everywhere || flags.interfaces.includes(name)) &&
        addresses.some(({ address }) => isHere(address)),
    );
  const causes = [
    ...(listens && subnetAt(conf, group.address) ? [] : [`dhcpd does not serve ${group.network}`]),
    ...group.hosts.flatMap(({ name, mac, address }) => {
      const given = conf.hosts
        .flatMap((host) => (host.mac === mac ? host.fixed : []))
        .find((fixed) => isHere(fixed.address));
      if (given?.address !== address)
        return `${name} (${mac}) gets ${given?.address ?? 'no fixed address'}, not ${address}`;
      const isShared =
        conf.ranges.some((range) => handsOut(range, address)) ||
        conf.hosts.some((host) => host.mac !== mac && host.fixed.some((fixed) => fixed.address === address));
      return isShared ? `${address}, the address of ${name}, is given to other hosts too` : [];
    }),
  ];
  return causes.map((cause) => ({ place, cause, fix: `see "ocpgw-provision plan", then ${APPLY}` }));
}

function offerOutcome(place: string, group: DhcpGroup, facts: Facts): Outcome {
  if (!facts.get(isRunning)) return notChecked('dhcpd is not running');
  const { log, error } = facts.get(discovery(group));
  if (error) return notChecked(`the gateway could not broadcast a request: ${error}`);
  if (!log) return notChecked('/var/log/daemon does not show our request');
  const { name, address } = group.hosts[0]!;
  const offered = /DHCPOFFER on (\S+)/.exec(log)?.[1];
  return passUnless(
    when(offered !== address, {
      place,
      cause: `dhcpd offers ${name} ${offered ?? 'nothing'}, not ${address}`,
      fix: `${APPLY}; if that has nothing to do, run "rcctl restart dhcpd" there`,
    }),
    `${address} to ${name}`,
  );
}

export async function verifyReservations({ gateways, cluster }: VerifyRequest) {
  const parts = [];
  // One gateway after the other, as each dhcpd of a pair hears the other's request too.
  for (const { session, topology } of gateways) {
    const groups = servedGroups(topology).filter((group) => group.cluster === cluster?.name);
    if (groups.length === 0) continue;
    const wanted = [isRunning, currentFlags, interfaces, fileState(DHCPD_CONF), ...groups.map(discovery)];
    const facts = await session.read(wanted);
    const from = session.gateway;
    const outcomes = {
      'dhcp-reservations': passUnless(groups.flatMap((group) => reservationProblems(from, group, facts))),
      'dhcp-offer': worst(groups.map((group) => offerOutcome(from, group, facts))),
    };
    parts.push({ from, outcomes });
  }
  return parts;
}
