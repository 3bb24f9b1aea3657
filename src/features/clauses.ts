// OpenShift's requirements, in the order of the report. docs/operating.md says how each is checked.
import { REMOVAL_LIMIT } from '../inventory/openshift.ts';

export const CLAUSES = {
  gateway: 'The gateway can be examined',
  vips: 'The VIPs are held',
  forwarding: 'pf redirects, and the kernel forwards',
  api: 'The API is served on 6443',
  'machine-config': 'Machine config is served on 22623',
  ingress: 'Ingress is served on 80 and 443',
  ironic: 'Ironic is served on 6385',
  services: 'The services are served',
  members: 'The pools list the right hosts',
  bootstrap: 'Bootstrap has left after the installation',
  'layer-4': 'Forwarding is layer 4, with TLS untouched',
  'api-stateless': 'The API has no session persistence',
  'ingress-affinity': 'Ingress keeps a client on its node',
  'api-probe': 'The API is probed on /readyz',
  'machine-config-probe': 'Machine config is probed on /healthz',
  'ingress-probe': 'Routers are probed on /healthz/ready',
  timing: `A failed member leaves within ${REMOVAL_LIMIT} s`,
  'idle-timeout': 'Idle connections last over an hour',
  hairpin: 'Nodes can call the VIPs',
  'ignition-private': '22623 and 22624 answer only the nodes',
  'stats-private': '1936 is not published',
  'dns-reachable': "The gateway's resolver answers",
  'dns-api': 'api resolves',
  'dns-api-int': 'api-int resolves',
  'dns-apps': '*.apps resolves',
  'dns-hosts': 'The nodes and bootstrap resolve',
  'dns-api-ptr': 'The API address points back',
  'dns-host-ptr': 'Each node has one PTR, its own name',
  'dns-no-wildcard': 'A made-up name does not resolve',
  'dns-extra': 'The other names resolve',
};

export type ClauseId = keyof typeof CLAUSES;
