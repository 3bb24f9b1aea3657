// The shape of an inventory. What involves more than one field is in rules/; check.ts runs both.
import * as z from 'zod';
import { bootSchema, bootServerSchema, disk, firmware } from './boot-schema.ts';
import * as field from './fields.ts';
import { frontSchema, maxBodyMb, syncFrontSchema } from './front-schema.ts';
import { REMOVAL_LIMIT } from './openshift.ts';
import { varsSchema } from './vars.ts';

export const VERSION = 1;

const allowFrom = field.setOf(field.source, 1).optional().describe('The only clients that may connect.');
const publish = field.flag.default(false).describe('Also answer on the WAN address.');
const selector = field.selector.optional().describe('A label selector, as for "oc get -l".');
const narrowing = {
  nodes: field.setOf(field.label, 1).optional().describe('Only the nodes with these names.'),
  roles: field.setOf(field.role, 1).optional().describe('Only the nodes with these roles.'),
};

const gatewaySchema = z.strictObject({
  name: field.label,
  host: field.sshHost.describe('An address, a host name or an ssh_config alias.'),
  user: field.user.optional().describe('Anyone but root goes through doas.'),
  port: field.port.optional(),
  identityFile: field.fileName.optional(),
  interface: field.interfaceName.describe('Its interface on the cluster network.'),
  address: field.address.describe('Its own address on that interface.'),
  address6: field.address6.optional().describe('Its own IPv6 address there. DNS is then served on it too.'),
  vars: varsSchema.describe("Variables for this gateway alone. They outrank the inventory's."),
});

const carpSchema = z.strictObject({
  password: z
    .union([z.strictObject({ env: field.variableName }), z.strictObject({ file: field.fileName })])
    .describe('Where the password is: { env: NAME } or { file: PATH }.'),
  syncInterface: field.interfaceName.optional().describe('The link that carries pfsync.'),
  routerVip: field.address.optional().describe("A shared address for the nodes' default route and resolver."),
  routerVip6: field.address6.optional(),
  vips: z
    .array(
      z.strictObject({
        address: field.address,
        vhid: field.integer(1, 255).optional(),
        unit: field.integer(0, 65535).optional().describe('The N of carpN.'),
      }),
    )
    .default([])
    .describe('Fixes the vhid or the carp interface of a VIP; the others get free ones.'),
});

const healthChecksSchema = z.strictObject({
  interval: field.integer(1, REMOVAL_LIMIT).default(5).describe('Seconds between probes.'),
  timeout: field
    .integer(100, REMOVAL_LIMIT * 1000)
    .default(2000)
    .describe('Milliseconds that a probe may take.'),
  retry: field.integer(0, 30).default(2).describe('Failures forgiven before a node leaves its pool.'),
});

const srvSchema = z.strictObject({
  target: field.fullName,
  port: field.port,
  priority: field.integer(0, 65535).default(0),
  weight: field.integer(0, 65535).default(0),
});

const recordSchema = z.strictObject({
  name: field.anyRecordName.describe('A whole name; "*.NAME" is NAME and everything below it.'),
  address: field.address.optional().describe('Makes it an A or AAAA record.'),
  cname: field.aliasTarget.optional().describe('The name that this one is an alias of.'),
  txt: field.txt.optional(),
  srv: srvSchema.optional(),
  ptr: field.flag.default(false).describe('Point the address back at this name.'),
});

const dnsSchema = z.strictObject({
  enabled: field.flag.default(true),
  allowFrom: allowFrom.describe("Clients besides the clusters' networks."),
  ttl: field.integer(0, 604800).default(300).describe('Seconds.'),
  records: z.array(recordSchema).default([]),
});

export const nodeSchema = z.strictObject({
  name: field.label,
  address: field.address,
  address6: field.address6.optional(),
  role: field.role,
  mac: field.mac.optional().describe('Of its interface on the cluster network, for DHCP.'),
  firmware: firmware.optional().describe("For network boot, if it is not the cluster's boot.firmware."),
  disk: disk.optional().describe("The disk to install on, if it is not the cluster's boot.disk."),
  hostname: field.fullName.optional().describe('Its whole name, if that is not NAME.CLUSTER.BASEDOMAIN.'),
  drained: field.flag.default(false).describe('Gets no new connections; keeps its DNS records.'),
});

const ingressSchema = z.strictObject({
  ...narrowing,
  allowFrom,
  probe: field.choice(['auto', 'script', 'http']).default('auto').describe('How the routers are probed.'),
  publish,
  hostnames: field.setOf(field.recordName).default([]).describe('Vanity names for the ingress VIP.'),
});

const shardSchema = z.strictObject({
  name: field.label,
  vip: field.address,
  vip6: field.address6.optional(),
  domain: field.fullName.describe('Every name below it resolves to the VIP.'),
  ...narrowing,
  httpPort: field.port.default(80),
  httpsPort: field.port.default(443),
  statsPort: field.port.default(1936),
  allowFrom,
  publish,
});

const asNumber = field.integer(1, 4294967294);

const syncSchema = z.strictObject({
  kubeconfig: field.fileName.optional().describe('By default $KUBECONFIG, or ~/.kube/config.'),
  context: field.kubernetesName.optional(),
  nodes: z.strictObject({ selector }).optional().describe('Pools and records follow the nodes.'),
  services: z
    .strictObject({
      range: field.range.describe('The addresses to hand out, like 192.0.2.200-220.'),
      range6: field.range6.optional().describe('Likewise for IPv6, in a dual-stack cluster.'),
      loadBalancerClass: field.kubernetesName.optional(),
      selector,
    })
    .optional()
    .describe('Serve the Services of type LoadBalancer.'),
  dns: z
    .strictObject({
      domains: field.setOf(field.domain, 1).describe('Names are served only within these domains.'),
      selector,
    })
    .optional()
    .describe('Resolve the hosts of Ingresses, Routes and Services.'),
  front: syncFrontSchema.optional().describe('Publish labelled Routes and Ingresses on the front address.'),
  bgp: z
    .strictObject({
      localAs: asNumber,
      remoteAs: asNumber,
      prefixes: field.setOf(field.network, 1).describe('What the nodes may announce.'),
      selector,
    })
    .optional()
    .describe('Make the nodes BGP neighbours, for MetalLB.'),
});

const subnetSchema = z.strictObject({
  network: field.network,
  interface: field.interfaceName.optional().describe("The gateways' interface there, if they have one."),
  gatewayAddresses: z
    .record(z.string(), field.address)
    .optional()
    .describe("With interface: each gateway's own address on it, where it then serves DNS."),
});

const ironicSchema = z.strictObject({
  inspector: field.flag.default(true).describe('Serve 5050 beside 6385.'),
  allowFrom: field.setOf(field.source).default([]).describe("Clients besides the cluster's networks."),
});

const clusterFields = z.strictObject({
  name: field.label,
  baseDomain: field.domain,
  network: field.network.describe('The network of the VIPs and the nodes.'),
  network6: field.network6.optional(),
  subnets: z
    .array(z.preprocess((one) => (typeof one === 'string' ? { network: one } : one), subnetSchema))
    .optional()
    .describe('Further networks that hold nodes.'),
  interface: field.interfaceName
    .optional()
    .describe("The gateways' interface there, if not their usual one."),
  gatewayAddresses: z
    .record(z.string(), field.address)
    .optional()
    .describe("With interface: each gateway's own address on it, by the gateway's name."),
  gatewayAddresses6: z.record(z.string(), field.address6).optional(),
  apiVip: field.address.optional().describe('Where api and api-int point.'),
  apiVip6: field.address6.optional(),
  ingressVip: field.address.optional().describe('Where *.apps points. It may be the same as apiVip.'),
  ingressVip6: field.address6.optional(),
  bootstrap: field.address.optional().describe('The bootstrap host, while the cluster is being installed.'),
  bootstrap6: field.address6.optional(),
  bootstrapMac: field.mac.optional().describe("The bootstrap host's MAC address, for DHCP."),
  nodes: z.array(nodeSchema).default([]),
  loadBalancer: field.flag
    .default(true)
    .describe('When false, the gateway neither holds nor serves the VIPs.'),
  dns: field.flag.default(true).describe("When false, the gateway does not serve the cluster's names."),
  dhcp: field.flag.optional().describe('Overrides the top-level dhcp for this cluster.'),
  dhcpOptions: z
    .strictObject({
      router: field.address4.optional().describe("The nodes' default route, if it is not the gateway."),
      nameServers: field.setOf(field.address4, 1).optional().describe('Their resolvers, likewise.'),
    })
    .optional(),
  boot: bootSchema.optional().describe('What an armed node boots from the network.'),
  sourceNat: field
    .choice(['on-link', 'always'])
    .default('on-link')
    .describe('Which clients are translated to the VIP.'),
  idleTimeout: field.integer(1, 2147483647).default(86400).describe('Seconds that a connection may be idle.'),
  api: z.strictObject({ allowFrom }).prefault({}),
  machineConfig: z
    .strictObject({
      plainHttp: field.flag.default(true).describe('Serve 22624 beside 22623.'),
      allowFrom: field.setOf(field.source).default([]).describe("Clients besides the cluster's own hosts."),
    })
    .prefault({}),
  ironic: ironicSchema.optional().describe('Serve the provisioning ports of "platform: baremetal".'),
  ingress: ingressSchema.prefault({}),
  shards: z.array(shardSchema).default([]),
  sync: syncSchema.optional(),
});

/** Without VIPs, which the rules allow only a single node with no load balancer, the names point at the node. */
const clusterSchema = clusterFields.transform((cluster) => {
  const { address = '', address6 } = cluster.nodes[0] ?? {};
  const direct = !cluster.loadBalancer && !cluster.apiVip && !cluster.ingressVip;
  return {
    ...(direct && address6 ? { apiVip6: address6, ingressVip6: address6 } : {}),
    ...cluster,
    apiVip: cluster.apiVip ?? address,
    ingressVip: cluster.ingressVip ?? address,
  };
});

const checkSchema = z.strictObject({
  type: field.choice(['tcp', 'tls', 'http', 'https', 'icmp']),
  port: field.port.optional().describe('By default the target port.'),
  path: field.urlPath.default('/').describe('For http and https.'),
  status: field.integer(100, 599).default(200).describe('For http and https.'),
});

const serviceSchema = z
  .strictObject({
    name: field.label,
    vip: field.address.describe("An address in a cluster's network."),
    port: field.port,
    protocol: field.choice(['tcp', 'udp']).default('tcp'),
    backends: field.setOf(field.address, 1).optional().describe('Addresses; or give cluster.'),
    cluster: field.label.optional().describe('The cluster whose nodes are the backends.'),
    ...narrowing,
    targetPort: field.port.optional().describe('By default the same as port.'),
    check: z
      .preprocess((check) => (typeof check === 'string' ? { type: check } : check), checkSchema)
      .optional()
      .describe('By default tcp, or icmp for a UDP service.'),
    mode: field.choice(['round-robin', 'source-hash', 'least-states', 'random']).default('round-robin'),
    allowFrom,
    hostname: field.recordName.optional().describe('A name that resolves to the VIP.'),
    publish,
    tls: z
      .strictObject({
        certificate: field.fileName,
        key: field.fileName,
        backendCa: field.fileName.optional().describe('Re-encrypt and check against it; else plain HTTP.'),
        websockets: field.flag.default(true),
        maxBodyMb,
      })
      .optional()
      .describe('End TLS on the gateway.'),
  })
  .transform((service) => ({
    ...service,
    targetPort: service.targetPort ?? service.port,
    check: service.check ?? checkSchema.parse({ type: service.protocol === 'udp' ? 'icmp' : 'tcp' }),
  }));

export const inventorySchema = z.strictObject({
  version: field.integer(VERSION, VERSION).default(VERSION),
  playbook: field.fileName
    .optional()
    .describe('The playbook that every command uses; by default the built-in one.'),
  vars: varsSchema,
  gateways: z.array(gatewaySchema).min(1).max(2).describe('Of a pair, the first is the preferred master.'),
  carp: carpSchema.optional().describe('Needed for a pair.'),
  healthChecks: healthChecksSchema.prefault({}),
  dns: dnsSchema.prefault({}),
  dhcp: field.flag.optional().describe('Reserve its address for each node that has a mac.'),
  ntp: field.flag.optional().describe("Serve the time to the clusters' networks."),
  bootServer: bootServerSchema.optional().describe('Where the gateways serve network boot from.'),
  clusters: z.array(clusterSchema).min(1),
  services: z.array(serviceSchema).default([]),
  front: frontSchema.optional().describe('An address that routes HTTP by host name.'),
});

/** Checked, in one spelling, with defaults filled in. It is plain JSON, and checks again to itself. */
export type Inventory = z.output<typeof inventorySchema>;
export type Gateway = Inventory['gateways'][number];
export type Carp = NonNullable<Inventory['carp']>;
export type Cluster = Inventory['clusters'][number];
export type ClusterNode = Cluster['nodes'][number];
export type Role = ClusterNode['role'];
export type Shard = Cluster['shards'][number];
export type Sync = NonNullable<Cluster['sync']>;
export type Subnet = NonNullable<Cluster['subnets']>[number];
export type ListedRecord = Inventory['dns']['records'][number];
export type Service = Inventory['services'][number];
