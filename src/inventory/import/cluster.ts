import { contains, isIpv6 } from '../../lib/address.ts';
import type { Role } from '../schema.ts';
import { namesOf, nodeList, takeName } from '../shorthand.ts';
import * as values from '../values.ts';
import type { ImportedHost } from './documents.ts';
import { readClues } from './files.ts';
import { addressOn, mergeHosts, settleRoles, shortName } from './hosts.ts';
import { type Origins, parsed } from './reader.ts';

export interface ClusterFlags {
  name?: string;
  baseDomain?: string;
  network?: string;
  apiVip?: string;
  ingressVip?: string;
  bootstrap?: string;
  controlPlane?: string;
  workers?: string;
}

function flagName(key: string): string {
  return `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

function flaggedHosts(flags: ClusterFlags, origins: Origins): ImportedHost[] {
  const hostsOf = (key: 'controlPlane' | 'workers', role: Role) =>
    parsed(nodeList, flags[key] ?? '', flagName(key)).map(({ name, address }) => {
      origins.set(address, flagName(key));
      return { place: flagName(key), name, role, addresses: [address], macs: [] };
    });
  return [...hostsOf('controlPlane', 'control-plane'), ...hostsOf('workers', 'worker')];
}

/** As much of a cluster as the files and the flags tell. A flag outranks the files. */
export function importCluster(paths: string[], flags: ClusterFlags = {}) {
  const origins: Origins = new Map();
  const clues = readClues(paths, origins);
  const flag = (key: keyof ClusterFlags, parse: (text: string) => string) => {
    const value = flags[key] === undefined ? undefined : parsed(parse, flags[key], flagName(key));
    if (value) origins.set(value, flagName(key));
    return value;
  };
  const first = <Key extends 'name' | 'likelyName' | 'baseDomain' | 'rendezvous' | 'controlPlaneSize'>(
    key: Key,
  ) => clues.find((clue) => clue[key] !== undefined)?.[key];
  const listed = (key: 'networks' | 'apiVips' | 'ingressVips' | 'routers', family: 4 | 6) =>
    clues.flatMap((clue) => clue[key] ?? []).filter((text) => isIpv6(text) === (family === 6));

  const controlPlaneSize = first('controlPlaneSize');
  const rendezvous = first('rendezvous');
  const hosts = mergeHosts([flaggedHosts(flags, origins), mergeHosts(clues.map((clue) => clue.hosts))]);
  if (controlPlaneSize === 1 && rendezvous && hosts.length <= 1) {
    (hosts[0] ??= { place: origins.get(rendezvous)!, addresses: [], macs: [] }).addresses.push(rendezvous);
  }
  settleRoles(hosts, controlPlaneSize, rendezvous);
  hosts.sort((a, b) => Number(b.role === 'control-plane') - Number(a.role === 'control-plane'));

  // Of several networks, take the one that the cluster is reached on.
  const landmarks = [
    ...listed('apiVips', 4),
    rendezvous ?? [],
    ...listed('routers', 4),
    hosts[0]?.addresses ?? [],
  ].flat();
  const networks = [...new Set(listed('networks', 4))];
  const [reached] = landmarks.flatMap((address) => networks.filter((network) => contains(network, address)));
  const network = flag('network', values.network) ?? reached ?? networks[0];
  const [network6] = listed('networks', 6);

  const certainName = flag('name', values.label) ?? first('name');
  const name = certainName ?? first('likelyName');
  const baseDomain = flag('baseDomain', values.domain) ?? first('baseDomain');
  const taken = new Set(hosts.map(shortName));
  const names = namesOf(
    hosts.map((host) => host.name ?? takeName(name ?? 'node', host.role ?? 'worker', taken)),
    `${name}.${baseDomain}`,
  );
  const nodes = hosts.map((host, index) => ({
    ...names[index]!,
    address: addressOn(host, network, 4),
    address6: network6 && addressOn(host, network6, 6),
    role: host.role,
  }));
  const apiVip = flag('apiVip', values.address) ?? listed('apiVips', 4)[0];
  const ingressVip = flag('ingressVip', values.address) ?? listed('ingressVips', 4)[0];
  const direct = nodes.length === 1 && (controlPlaneSize ?? 1) === 1 && !apiVip && !ingressVip;
  const willing = nodes.filter((_, index) => !hosts[index]!.excluded).map((node) => node.name);

  return {
    cluster: {
      name,
      baseDomain,
      network,
      network6,
      loadBalancer: direct ? false : undefined,
      apiVip,
      apiVip6: listed('apiVips', 6)[0],
      ingressVip,
      ingressVip6: listed('ingressVips', 6)[0],
      bootstrap: flag('bootstrap', values.address),
      nodes,
      ingress: willing.length > 0 && willing.length < nodes.length ? { nodes: willing } : undefined,
    },
    /** Where each node was found. */
    places: hosts.map(({ place }) => place),
    controlPlaneSize,
    router: listed('routers', 4).find((address) => network && contains(network, address)),
    origins,
    notes: name === certainName ? [] : [`Took the AgentConfig's name, ${name}, as the cluster's.`],
  };
}

export type Imported = ReturnType<typeof importCluster>;
