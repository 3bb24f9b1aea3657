// Kubernetes objects, as their owners would write them.
export const HOSTNAME = 'external-dns.alpha.kubernetes.io/hostname';
export const EXCLUDED = 'node.kubernetes.io/exclude-from-external-load-balancers';

export const node = (name, address, ...roles) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: {
    name,
    labels: Object.fromEntries(roles.map((role) => [`node-role.kubernetes.io/${role}`, ''])),
  },
  status: { addresses: [{ type: 'InternalIP', address }] },
});

/** The lab's nodes answer HTTP on 30080, and echo TCP and UDP on 30007. */
export const service = (name, spec = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name, namespace: 'default', ...metadata },
  spec: { type: 'LoadBalancer', ports: [{ port: 80, nodePort: 30080 }], ...spec },
});

export const ingress = (name, host, metadata = {}) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  metadata: { name, namespace: 'default', ...metadata },
  spec: { rules: [{ host }] },
});

export const route = (name, host, { admitted = 'True', ...more } = {}) => ({
  apiVersion: 'route.openshift.io/v1',
  kind: 'Route',
  metadata: { name, namespace: 'default' },
  spec: { host },
  status: {
    ingress: [{ host, routerName: 'default', conditions: [{ type: 'Admitted', status: admitted }], ...more }],
  },
});

/** It checks nothing, so a Route can hold any text. */
export const ROUTE_DEFINITION = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'routes.route.openshift.io' },
  spec: {
    group: 'route.openshift.io',
    scope: 'Namespaced',
    names: { kind: 'Route', plural: 'routes' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};
