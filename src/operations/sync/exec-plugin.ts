// A kubeconfig's `exec` plugin, run as client-go runs it. The client library would run it for every request, without
// a time limit, and without telling it what is wanted.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import type { Cluster } from '@kubernetes/client-node';
import * as z from 'zod';

const TIMEOUT_SECONDS = 60;

interface Limits {
  signal?: AbortSignal | undefined;
  seconds?: number;
}

const pluginSchema = z.object({
  apiVersion: z.string(),
  command: z.string(),
  args: z.array(z.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: z.string() })).nullish(),
  installHint: z.string().nullish(),
  provideClusterInfo: z.boolean().nullish(),
  interactiveMode: z.string().nullish(),
});
type Plugin = z.infer<typeof pluginSchema>;

const answerSchema = z.object({
  apiVersion: z.string(),
  status: z
    .object({
      token: z.string().optional(),
      clientCertificateData: z.string().optional(),
      clientKeyData: z.string().optional(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine(
      ({ token, clientCertificateData, clientKeyData }) => token || (clientCertificateData && clientKeyData),
    ),
});
export type Credential = z.infer<typeof answerSchema>['status'];

function execInfo({ apiVersion, provideClusterInfo }: Plugin, from: Cluster): string {
  const cluster = provideClusterInfo && {
    server: from.server,
    'tls-server-name': from.tlsServerName,
    'insecure-skip-tls-verify': from.skipTLSVerify,
    'certificate-authority-data': from.caData ?? (from.caFile && readFileSync(from.caFile, 'base64')),
    'proxy-url': from.proxyUrl,
  };
  return JSON.stringify({
    kind: 'ExecCredential',
    apiVersion,
    spec: { interactive: false, cluster: cluster || undefined },
  });
}

function run(
  plugin: Plugin,
  cluster: Cluster,
  { signal, seconds = TIMEOUT_SECONDS }: Limits,
): Promise<string> {
  const { command, args, env, installHint } = plugin;
  const own = Object.fromEntries((env ?? []).map(({ name, value }) => [name, value]));
  const options = {
    env: { ...process.env, ...own, KUBERNETES_EXEC_INFO: execInfo(plugin, cluster) },
    timeout: seconds * 1000,
    killSignal: 'SIGKILL' as const,
    signal,
  };
  return new Promise((resolve, reject) => {
    execFile(command, args ?? [], options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      // Node's own message has the arguments, which may hold a client secret.
      const why = error.killed
        ? `gave no answer in ${seconds} s`
        : error.code === 'ENOENT'
          ? `was not found. ${installHint ?? ''}`
          : `failed: ${stderr.trim() || String(error.code)}`;
      reject(new Error(`the exec plugin ${command} ${why}`.trim()));
    }).stdin?.end();
  });
}

async function ask(plugin: Plugin, cluster: Cluster, limits: Limits): Promise<Credential> {
  const { command, apiVersion, interactiveMode } = plugin;
  if (interactiveMode === 'Always')
    throw new Error(`the exec plugin ${command} needs a terminal, and sync gives it none`);
  const output = await run(plugin, cluster, limits);
  try {
    return answerSchema.extend({ apiVersion: z.literal(apiVersion) }).parse(JSON.parse(output)).status;
  } catch {
    // The parser's message would quote the token.
    throw new Error(`the exec plugin ${command} printed no ExecCredential of version ${apiVersion}`);
  }
}

/** By plugin and server. Under --watch a credential serves every round, until it expires or the API refuses it. */
const known = new Map<string, Promise<Credential>>();
const keyOf = (exec: unknown, { server }: Cluster) => JSON.stringify([exec, server]);

export const forgetCredential = (exec: unknown, cluster: Cluster) => known.delete(keyOf(exec, cluster));

export async function credentialOf(exec: unknown, cluster: Cluster, limits: Limits): Promise<Credential> {
  const key = keyOf(exec, cluster);
  const earlier = known.get(key);
  const credential = earlier && (await earlier);
  if (credential && !(Date.parse(credential.expirationTimestamp ?? '') <= Date.now())) return credential;
  // Of several requests that find it expired, the first asks again.
  if (known.get(key) === earlier || !known.has(key)) {
    const plugin = pluginSchema.safeParse(exec).data;
    if (!plugin) throw new Error("the kubeconfig's exec entry needs a command and an apiVersion");
    const asked = ask(plugin, cluster, limits);
    known.set(key, asked);
    asked.catch(() => known.delete(key));
  }
  return known.get(key)!;
}
