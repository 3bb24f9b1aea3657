// What each kind of OpenShift file tells about a cluster.
import type { Role } from '../schema.ts';
import * as values from '../values.ts';
import type { Reader } from './reader.ts';

export interface ImportedHost {
  place: string;
  /** As the file has it: perhaps with a domain. */
  name?: string | undefined;
  role?: Role | undefined;
  addresses: string[];
  macs: string[];
  /** It asks to be left out of load balancers. */
  excluded?: boolean;
}

export interface Clues {
  name?: string | undefined;
  /** An AgentConfig is usually named after its cluster, but need not be. */
  likelyName?: string | undefined;
  baseDomain?: string | undefined;
  networks?: string[];
  apiVips?: string[];
  ingressVips?: string[];
  controlPlaneSize?: number | undefined;
  rendezvous?: string | undefined;
  /** The nodes' default routes. */
  routers?: string[];
  hosts: ImportedHost[];
}

function all<T>(readers: Reader[], parse: (text: string) => T): T[] {
  return readers.flatMap((reader) => reader.read(parse) ?? []);
}

function hostRole(text: string): Role | undefined {
  const word = text.toLowerCase();
  if (word === 'master' || word === 'control-plane') return 'control-plane';
  // An arbiter runs no API server. As a worker it gets its name, and the probe keeps traffic off it.
  if (word === 'worker' || word === 'arbiter') return 'worker';
  if (word === 'auto-assign') return undefined;
  throw new values.BadValue(`${values.shown(text)} is not a host's role`, 'write master or worker');
}

const count = (text: string) =>
  Number(values.matching(/^\d+(\.0)?$/, 'a number', 'write digits alone')(text));
const mac = (text: string) => text.toLowerCase();

/** What a host's NMState configuration says. */
function staticNetwork(host: Reader) {
  const config = host.at('networkConfig');
  const entries = config
    .at('interfaces')
    .items.filter((link) => !link.at('state').is('down', 'absent'))
    .flatMap((link) => [link.at('ipv4'), link.at('ipv6')])
    .filter((family) => !family.at('enabled').is('false', 'no', 'off'))
    .flatMap((family) => family.at('address').items)
    .filter((entry) => !/^fe80:/i.test(entry.at('ip').text() ?? 'fe80:'));
  const networkOf = (entry: Reader) =>
    entry.at('prefix-length').read((length) => values.network(`${entry.at('ip').text()}/${count(length)}`));
  const defaults = config
    .at('routes', 'config')
    .items.filter((route) => route.at('destination').is('0.0.0.0/0'));
  return {
    addresses: all(
      entries.map((entry) => entry.at('ip')),
      values.address,
    ),
    networks: entries.flatMap((entry) => networkOf(entry) ?? []),
    routers: all(
      defaults.map((route) => route.at('next-hop-address')),
      values.address,
    ),
  };
}

export function installConfig(file: Reader): Clues {
  const [kind = 'none'] = file.at('platform').keys;
  const platform = file.at('platform', kind);
  const vips = (key: string) => all([...platform.at(`${key}s`).items, platform.at(key)], values.address);
  const apiVips = vips('apiVIP');
  const userManaged = platform.at('loadBalancer', 'type').is('UserManaged');
  if ((kind.toLowerCase() === 'baremetal' || apiVips.length > 0) && !userManaged) {
    throw platform.refusal({
      cause: `with "platform: ${kind}" the cluster serves its own VIPs, and a gateway that claimed them would clash with it`,
      fix: `before installing, set platform.${kind}.loadBalancer.type to UserManaged, or use "platform: none"`,
    });
  }
  return {
    name: file.at('metadata', 'name').read(values.label),
    baseDomain: file.at('baseDomain').read(values.domain),
    networks: all(
      file.at('networking', 'machineNetwork').items.map((item) => item.at('cidr')),
      values.network,
    ),
    apiVips,
    ingressVips: vips('ingressVIP'),
    // The number of workers tells nothing: it is 0 whenever the user provisions them.
    controlPlaneSize: file.at('bootstrapInPlace').exists
      ? 1
      : file.at('controlPlane', 'replicas').read(count),
    hosts: platform.at('hosts').items.map((host) => ({
      place: host.place,
      name: host.at('name').read(values.domain),
      role: host.at('role').read(hostRole),
      addresses: staticNetwork(host).addresses,
      macs: all([host.at('bootMACAddress')], mac),
    })),
  };
}

export function agentConfig(file: Reader): Clues {
  const hosts = file.at('hosts').items.map((host) => ({ host, ...staticNetwork(host) }));
  return {
    likelyName: file.at('metadata', 'name').read(values.domain),
    rendezvous: file.at('rendezvousIP').read(values.address),
    networks: hosts.flatMap(({ networks }) => networks),
    routers: hosts.flatMap(({ routers }) => routers),
    hosts: hosts.map(({ host, addresses }) => ({
      place: host.place,
      name: host.at('hostname').read(values.domain),
      role: host.at('role').read(hostRole),
      addresses,
      macs: all(
        host.at('interfaces').items.map((link) => link.at('macAddress')),
        mac,
      ),
    })),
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
  const hosts = items.filter((item) => !item.at('kind').exists || item.at('kind').is('Node')).map(node);
  if (hosts.length > 0) return { hosts };
  throw file.refusal({ cause: 'the list holds no nodes', fix: 'save the output of "oc get nodes -o json"' });
}
