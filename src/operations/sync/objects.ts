// The few fields that sync reads of each kind of object. A change to any other field is no change to it.
import * as z from 'zod';

export const HOSTNAME = 'external-dns.alpha.kubernetes.io/hostname';
export const TERMINATION = 'route.openshift.io/termination';
export const SOURCE_RANGES = 'service.beta.kubernetes.io/load-balancer-source-ranges';

const word = z.string().optional();
const listOf = <T extends z.ZodType>(item: T) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
const name = z.string().regex(/^[a-z\d][a-z\d.-]{0,252}$/, 'is not a valid name');

const metadata = z.object({
  name,
  namespace: name.optional(),
  uid: word,
  creationTimestamp: z.string().default(''),
  deletionTimestamp: word,
});

const balancerStatus = z
  .object({
    loadBalancer: z.object({ ingress: listOf(z.object({ ip: word, hostname: word })) }).prefault({}),
  })
  .prefault({});

const node = z.object({
  metadata: metadata.extend({ labels: z.record(z.string(), z.string()).default({}) }),
  status: z.object({ addresses: listOf(z.object({ type: z.string(), address: z.string() })) }).prefault({}),
});

const service = z.object({
  metadata: metadata.extend({
    annotations: z.object({ [HOSTNAME]: word, [SOURCE_RANGES]: word }).default({}),
    managedFields: listOf(z.object({ manager: word })),
  }),
  spec: z.object({
    type: word,
    ports: listOf(
      z.object({ protocol: z.string().default('TCP'), port: z.number(), nodePort: z.number().optional() }),
    ),
    ipFamilies: z.array(z.string()).optional(),
    loadBalancerClass: word,
    loadBalancerIP: word,
    loadBalancerSourceRanges: listOf(z.string()),
    sessionAffinity: word,
    externalTrafficPolicy: word,
    healthCheckNodePort: z.number().optional(),
  }),
  status: balancerStatus,
});

const ingress = z.object({
  metadata: metadata.extend({ annotations: z.object({ [TERMINATION]: word }).default({}) }),
  spec: z
    .object({
      ingressClassName: word,
      rules: listOf(z.object({ host: word })),
      tls: listOf(z.object({ hosts: listOf(z.string()) })),
    })
    .prefault({}),
  status: balancerStatus,
});

const route = z.object({
  metadata,
  spec: z
    .object({ tls: z.object({ termination: word, insecureEdgeTerminationPolicy: word }).nullish() })
    .prefault({}),
  status: z
    .object({
      ingress: listOf(
        z.object({
          host: word,
          routerName: word,
          wildcardPolicy: word,
          conditions: listOf(z.object({ type: z.string(), status: z.string() })),
        }),
      ),
    })
    .prefault({}),
});

export const KINDS = {
  Node: { path: '/api/v1/nodes', schema: node },
  Service: { path: '/api/v1/services', schema: service },
  Ingress: { path: '/apis/networking.k8s.io/v1/ingresses', schema: ingress },
  Route: { path: '/apis/route.openshift.io/v1/routes', schema: route },
};

export type Kind = keyof typeof KINDS;
/** `source` names it for people, and tells it from all others: `Service shop/web`. */
export type ObjectOf<K extends Kind> = z.output<(typeof KINDS)[K]['schema']> & { source: string };

const named = z.object({ metadata: z.object({ name: z.string(), namespace: word }) });

export function readObject<K extends Kind>(kind: K, raw: unknown) {
  const { name = '?', namespace } = named.safeParse(raw).data?.metadata ?? {};
  const source = `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
  const { data, error } = KINDS[kind].schema.safeParse(raw);
  const [issue] = error?.issues ?? [];
  return {
    source,
    // One that is being deleted may wait long for its finalizers.
    object: data && !data.metadata.deletionTimestamp ? ({ ...data, source } as ObjectOf<K>) : undefined,
    fault: issue && `${issue.path.join('.')}: ${issue.message}`,
  };
}
