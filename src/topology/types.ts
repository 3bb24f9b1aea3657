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

/** One address and port that relayd serves, with the members behind it. */
export interface Pool {
  /** relayd's name for the redirect or relay: at most 31 characters, and unique. */
  name: string;
  kind: 'api' | 'machine-config' | 'ingress' | 'service';
  cluster?: string | undefined;
  address: string;
  family: Family;
  protocol: 'tcp' | 'udp';
  port: number;
  targetPort: number;
  members: Member[];
}

export interface Zone {
  /** Without the final dot. */
  name: string;
  type: 'static' | 'redirect' | 'transparent';
}

export interface DnsRecord {
  name: string;
  address: string;
  /** Whether the address points back at this name. */
  ptr: boolean;
}

/** What one gateway must serve. */
export interface Topology {
  gateway: { name: string; interface: string; address: string };
  vips: Vip[];
  pools: Pool[];
  dns: {
    /** Addresses on which unbound must answer; none when DNS is switched off. */
    listen: string[];
    zones: Zone[];
    records: DnsRecord[];
  };
}
