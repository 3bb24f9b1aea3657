import type { BootServer } from './boot.ts';
import type { DhcpGroup } from './dhcp.ts';

export type Family = 'inet' | 'inet6';

/** An address that the gateways hold on behalf of others: an alias on one gateway, a carp interface on a pair. */
export interface Vip {
  address: string;
  family: Family;
  /** The CIDR block that it lies in. */
  network: string;
  /** The physical or VLAN interface that carries it on this gateway. */
  interface: string;
  /** For people: `ocp API`, `ocp ingress`, `router`. */
  purpose: string;
  /** Set in the inventory; otherwise chosen against what the gateways already use. */
  vhid?: number | undefined;
  /** The N of carpN, likewise. */
  carpUnit?: number | undefined;
}

export interface Member {
  name: string;
  address: string;
  drained: boolean;
}

/** How relayd tells whether a member is healthy. */
export interface Check {
  /** `script` is the routers' HTTP probe, made by the check script. */
  type: 'tcp' | 'tls' | 'icmp' | 'http' | 'https' | 'script';
  port: number;
  path?: string | undefined;
  /** The status that a HEAD request must get. */
  status?: number | undefined;
  /** In place of a status: the SHA-1 of the body that a GET request must get. */
  digest?: string | undefined;
}

/** TLS that ends on the gateway. The secrets are `tls-SERVICE-key`, `-certificate` and `-ca`. */
export interface Termination {
  service: string;
  reencrypt: boolean;
  websockets: boolean;
  maxBodyMb: number;
}

/** What a pool of the front address shares its port by. */
export interface PoolSite {
  name: string;
  /** The relay that listens on the port. The pool is one of its tables. */
  relay: string;
  hostnames: string[];
  /** Set if the site is re-encrypted, by a relay of its own on this port of 127.0.0.1. */
  loopbackPort?: number | undefined;
}

export interface FrontNames {
  maxBodyMb: number;
  /** The first that fits a request decides. One without a site is refused. */
  names: { name: string; site?: string }[];
}

/** One address and port that relayd serves, with the members behind it. */
export interface Pool {
  /** relayd's name for the redirect or relay: at most 25 characters, and unique. */
  name: string;
  kind: 'api' | 'machine-config' | 'ironic' | 'ingress' | 'service';
  cluster?: string | undefined;
  address: string;
  family: Family;
  protocol: 'tcp' | 'udp';
  port: number;
  targetPort: number;
  /** Drained members are listed too. relayd is told of no pool that has none. */
  members: Member[];
  check: Check;
  /** An earlier pool with the same members, whose verdicts stand for this one's. */
  follows?: string | undefined;
  mode: 'round-robin' | 'source-hash' | 'least-states' | 'random';
  /** Seconds. */
  idleTimeout: number;
  sourceNat: 'on-link' | 'always';
  /** The only clients, from any interface. Unset means everyone who does not come from the WAN. */
  allowFrom?: string[] | undefined;
  /** Closed to the WAN whatever the list says, as a cluster's user wrote it. */
  internal?: boolean | undefined;
  /** Whether the same port of the WAN address leads here. */
  publish: boolean;
  /** Makes it a relay, not a redirect. */
  tls?: Termination | undefined;
  /** Set for a site of the front address, which is relayed with or without TLS. */
  site?: PoolSite | undefined;
}

/** Ports of a cluster's own hosts, to which the gateway routes only a few clients. */
export interface PrivatePorts {
  name: string;
  hosts: string[];
  ports: number[];
  allowFrom: string[];
}

/** A cluster's nodes as BGP neighbours. */
export interface BgpGroup {
  name: string;
  localAs: number;
  remoteAs: number;
  neighbours: string[];
  prefixes: string[];
}

/** A cluster network, and the gateway's place on it. */
export interface Link {
  network: string;
  interface: string;
  /** The gateway's own address on that interface. For both networks of a dual-stack cluster it is the IPv4 one. */
  address: string;
}

/** A cluster's domain is `transparent`: its other names are not ours. A wildcard is a `redirect` zone. */
export interface Zone {
  /** Without the final dot. */
  name: string;
  type: 'transparent' | 'redirect';
}

export interface DnsRecord {
  name: string;
  address: string;
  /** Whether the address points back at this name. */
  ptr: boolean;
}

/** A record that holds no address. Its name starts with `*.` if it is a wildcard. */
export interface OtherRecord {
  name: string;
  type: 'CNAME' | 'TXT' | 'SRV';
  /** As a zone file has it. */
  data: string;
}

/** What one gateway must serve. */
export interface Topology {
  gateway: { name: string; interface: string; address: string };
  links: Link[];
  /** The further networks that hold a cluster's nodes. One whose interface the inventory names is a link too. */
  subnets: { cluster: string; network: string }[];
  vips: Vip[];
  pools: Pool[];
  front?: FrontNames | undefined;
  privatePorts: PrivatePorts[];
  bgp: BgpGroup[];
  dhcp: DhcpGroup[];
  boot?: BootServer | undefined;
  /** Whether it serves the time on its links. */
  ntp: boolean;
  dns: {
    /** Addresses on which the resolver must answer; none when DNS is switched off. */
    listen: string[];
    /** Clients besides the clusters' networks. */
    allowFrom?: string[] | undefined;
    zones: Zone[];
    records: DnsRecord[];
    others: OtherRecord[];
  };
}
