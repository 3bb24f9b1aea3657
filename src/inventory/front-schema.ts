// The inventory's `front`: one address, on which the host name of a request chooses the site.
import * as z from 'zod';
import * as field from './fields.ts';

export const NO_PASSTHROUGH = 'relayd can read a host name only by ending TLS, and sends no SNI onward';

export const maxBodyMb = field
  .integer(1, 4000)
  .default(100)
  .describe('A request body of this many megabytes or more is refused.');

const checkSchema = z.strictObject({
  type: field.choice(['tcp', 'tls', 'http', 'https', 'icmp']),
  path: field.urlPath.default('/').describe('For http and https.'),
  status: field.integer(100, 599).default(200).describe('For http and https.'),
});

const tlsSchema = z.strictObject({
  certificate: field.fileName,
  key: field.fileName,
  backendCa: field.fileName.optional().describe('Re-encrypt and check against it; else plain HTTP.'),
});

function refusePassthrough(tls: unknown, context: z.RefinementCtx): unknown {
  if (typeof tls !== 'string' || !/^pass-?through$/i.test(tls.trim())) return tls;
  context.addIssue({
    code: 'custom',
    message: `TLS cannot pass through the front address: ${NO_PASSTHROUGH}`,
    params: { fix: `list the name in the cluster's "ingress.hostnames", or give a certificate and key` },
  });
  return z.NEVER;
}

const siteSchema = z.strictObject({
  name: field.label,
  hostnames: field.setOf(field.recordName).default([]).describe('"*.NAME" is every name below NAME.'),
  syncDomains: field
    .setOf(field.domain, 1)
    .optional()
    .describe("sync adds the cluster's labelled Routes and Ingresses within these domains."),
  cluster: field.label.optional().describe('The cluster whose routers serve it.'),
  shard: field.label.optional().describe('With cluster: a shard in place of the default routers.'),
  service: field.label.optional().describe('The entry of "services" whose backends serve it.'),
  backends: field.setOf(field.address, 1).optional().describe('The addresses of web servers.'),
  port: field.port.optional().describe('With backends: 80, or 443 with backendCa.'),
  check: z
    .preprocess((check) => (typeof check === 'string' ? { type: check } : check), checkSchema)
    .optional()
    .describe('With backends; by default tcp.'),
  plainHttp: field.flag.default(true).describe('When false, the site is not served on port 80.'),
  tls: z.preprocess(refusePassthrough, tlsSchema).optional().describe('Serve the site on port 443.'),
});

export const frontSchema = z.strictObject({
  vip: field.address.describe("An unused address in a cluster's network."),
  allowFrom: field.setOf(field.source, 1).optional().describe('The only clients that may connect.'),
  publish: field.flag.default(false).describe('Also answer on the WAN address.'),
  maxBodyMb,
  sites: z.array(siteSchema).min(1),
});

export const syncFrontSchema = z.strictObject({
  selector: field.selector.default('ocpgw/front=true').describe('The label by which an object opts in.'),
});

export type Front = z.output<typeof frontSchema>;
export type Site = Front['sites'][number];
