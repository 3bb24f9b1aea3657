// What each kind of OpenShift file tells about a cluster.
import type { Role } from '../schema.ts';
import * as values from '../values.ts';
import { staticNetwork } from './nmstate.ts';
import { all, count, type Reader } from './reader.ts';

export interface ImportedHost {
  place: string;
  /** As the file has it: perhaps with a domain. */
  name?: string | undefined;
  role?: Role | undefined;
  addresses: string[];
  /** All that it has, by which it is known in another file. */
  macs: string[];
  /** The MAC address of the interface that holds each static address. */
  macByAddress?: Record<string, string | undefined>;
  /** That of its interface on the cluster's network, where no static address tells. */
  mac?: string | undefined;
  /** It asks to be left out of load balancers. */
  excluded?: boolean;
}

export interface Clues {
  name?: string | undefined;
  /** An AgentConfig is usually named after its cluster, but need not be. */
  likelyName?: string | undefined;
  baseDomain?: string | undefined;
  machineNetworks?: string[];
  /** The networks of the hosts' static addresses. Some may be for storage or the like. */
  networks?: string[];
  apiVips?: string[];
  ingressVips?: string[];
  /** The cluster holds its VIPs itself. */
  ownsVips?: boolean;
  /** Its hosts are provisioned by Ironic, through the API VIP. */
  ironic?: boolean;
  /** The addresses of the bootstrap host. */
  bootstrap?: string[];
  /** It is installed without a bootstrap host, or is running already. */
  selfInstalling?: boolean;
  controlPlaneSize?: number | undefined;
  rendezvous?: string | undefined;
  /** The nodes' default routes. */
  routers?: string[];
  hosts: ImportedHost[];
}

function hostRole(text: string): Role | undefined {
  const word = text.toLowerCase();
  if (word === 'master' || word === 'control-plane') return 'control-plane';
  // An arbiter runs no API server. As a worker it gets its name, and the probe keeps traffic off it.
  if (word === 'worker' || word === 'compute' || word === 'arbiter') return 'worker';
  if (word === 'auto-assign') return undefined;
  throw new values.BadValue(`${values.shown(text)} is not a host's role`, 'write master or worker');
}

/** Reads one of some keywords, in any case. A misspelt one must not pass for the default. */
function oneOf(...words: string[]) {
  return (text: string): string => {
    const word = words.find((one) => one.toLowerCase() === text.toLowerCase());
    if (word) return word;
    throw new values.BadValue(`${values.shown(text)} is not a known value`, `write ${words.join(' or ')}`);
  };
}

/** A host of `platform.baremetal.hosts` or `platform.vsphere.hosts`. */
function platformHost(host: Reader, platform: Reader) {
  const { addresses, networks, routers, macByAddress, dhcpMac } = staticNetwork(host);
  const device = host.at('networkDevice');
  const blocks = device.at('ipAddrs').items;
  const bootMac = host.at('bootMACAddress').readIfValid(values.mac);
  // With a provisioning network, a host boots from an interface that is not on the cluster's.
  const bootsOnCluster =
    platform.at('provisioningNetwork').read(oneOf('Managed', 'Unmanaged', 'Disabled')) === 'Disabled';
  const isBootstrap = host.at('role').is('bootstrap');
  return {
    place: host.place,
    name: host.at('name').read(values.domain),
    role: isBootstrap ? undefined : host.at('role').read(hostRole),
    addresses: [...addresses, ...all(blocks, (block) => values.address(block.replace(/\/\d+$/, '')))],
    macs: bootMac ? [bootMac] : [],
    mac: dhcpMac ?? (bootsOnCluster ? bootMac : undefined),
    macByAddress,
    isBootstrap,
    networks: [...networks, ...all(blocks, values.network)],
    routers: [...routers, ...all([device.at('gateway')], values.address)],
  };
}

export function installConfig(file: Reader): Clues {
  const [kind = 'none'] = file.at('platform').keys;
  const platform = file.at('platform', kind);
  const vips = (key: string) => all([...platform.at(`${key}s`).items, platform.at(key)], values.address);
  const apiVips = vips('apiVIP');
  const bareMetal = kind.toLowerCase() === 'baremetal';
  const balancer = platform.at('loadBalancer', 'type').read(oneOf('UserManaged', 'OpenShiftManagedDefault'));
  const userManaged = balancer === 'UserManaged';
  const hosts = platform.at('hosts').items.map((host) => platformHost(host, platform));
  const networking = file.at('networking');
  const cidrs = networking.at('machineNetwork').items.map((item) => item.at('cidr'));
  const inPlace = file.at('bootstrapInPlace').exists;
  return {
    name: file.at('metadata', 'name').read(values.domain),
    baseDomain: file.at('baseDomain').read(values.domain),
    machineNetworks: all([...cidrs, networking.at('machineCIDR')], values.network),
    networks: hosts.flatMap(({ networks }) => networks),
    routers: [
      ...hosts.flatMap(({ routers }) => routers),
      ...all([platform.at('bootstrapExternalStaticGateway')], values.address),
    ],
    apiVips,
    ingressVips: vips('ingressVIP'),
    ownsVips: (bareMetal || apiVips.length > 0) && !userManaged,
    ironic: bareMetal && userManaged,
    bootstrap: [
      ...all([platform.at('bootstrapExternalStaticIP')], values.address),
      ...hosts.filter(({ isBootstrap }) => isBootstrap).flatMap(({ addresses }) => addresses),
    ],
    selfInstalling: inPlace,
    // The number of workers tells nothing: it is 0 whenever the user provisions them.
    controlPlaneSize: inPlace ? 1 : file.at('controlPlane', 'replicas').read(count),
    hosts: hosts.filter(({ isBootstrap }) => !isBootstrap),
  };
}

export function agentConfig(file: Reader): Clues {
  const hosts = file.at('hosts').items.map((host) => ({ host, ...staticNetwork(host) }));
  return {
    likelyName: file.at('metadata', 'name').read(values.domain),
    rendezvous: file.at('rendezvousIP').read(values.address),
    networks: hosts.flatMap(({ networks }) => networks),
    routers: hosts.flatMap(({ routers }) => routers),
    selfInstalling: true,
    hosts: hosts.map(({ host, addresses, macByAddress, dhcpMac }) => {
      const macs = host
        .at('interfaces')
        .items.flatMap((link) => link.at('macAddress').readIfValid(values.mac) ?? []);
      return {
        place: host.place,
        name: host.at('hostname').read(values.domain),
        role: host.at('role').read(hostRole),
        addresses,
        macs,
        macByAddress,
        mac: dhcpMac ?? (macs.length === 1 ? macs[0] : undefined),
      };
    }),
  };
}

function node(item: Reader): ImportedHost {
  // The labels have empty values, and a node may have several.
  const labels = item.at('metadata', 'labels').keys;
  const is = (role: string) => labels.includes(`node-role.kubernetes.io/${role}`);
  const internal = item.at('status', 'addresses').items.filter((entry) => entry.at('type').is('InternalIP'));
  return {
    place: item.place,
    name: item.at('metadata', 'name').read(values.domain),
    role: is('master') || is('control-plane') ? 'control-plane' : is('infra') ? 'infra' : 'worker',
    addresses: all(
      internal.map((entry) => entry.at('address')),
      values.address,
    ),
    macs: [],
    excluded: labels.includes('node.kubernetes.io/exclude-from-external-load-balancers'),
  };
}

export function nodes(file: Reader): Clues {
  const items = file.at('items').exists ? file.at('items').items : [file];
  const isNode = (kind: Reader) => !kind.text() || kind.readIfValid(values.matching(/^Node$/i, 'a Node', ''));
  const hosts = items.filter((item) => isNode(item.at('kind'))).map(node);
  if (hosts.length > 0) return { hosts, selfInstalling: true };
  throw file.refusal({ cause: 'the list holds no nodes', fix: 'save the output of "oc get nodes -o json"' });
}
