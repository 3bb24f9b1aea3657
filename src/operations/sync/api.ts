// One cluster's API. The client library brings the kubeconfig and its ways to log in. Its informers are not used:
// they neither follow pages nor notice a silent connection.
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { createInterface } from 'node:readline';
import { json, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeConfig } from '@kubernetes/client-node';
import * as z from 'zod';
import { credentialOf, forgetCredential } from './exec-plugin.ts';
import { loadKubeconfig } from './kubeconfig.ts';

const PAGE = 250;
const SILENCE_SECONDS = 10;
export const GONE = 410;
/** client-go tries as often. */
const RETRIES = 10;
const LONGEST_RETRY_AFTER = 60;

const page = z.object({
  metadata: z.object({ resourceVersion: z.string(), continue: z.string().optional() }),
  items: z.array(z.unknown()),
});
const event = z.object({ type: z.string(), object: z.looseObject({}) });
const status = z.object({ code: z.number().default(0), message: z.string() });

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

async function errorOf(response: IncomingMessage): Promise<ApiError> {
  const { statusCode = 0, statusMessage = '' } = response;
  const said = status.safeParse(await json(response).catch(() => undefined)).data?.message;
  return new ApiError(statusCode, `${statusCode} ${said ?? statusMessage}`);
}

type Query = Record<string, string | undefined>;

export class Api {
  readonly server: string;
  private readonly config: KubeConfig;
  /** The user's exec plugin, which a token or a certificate in the kubeconfig outranks. */
  private readonly exec: unknown;

  constructor(
    file: string | undefined,
    context: string | undefined,
    private readonly signal?: AbortSignal,
  ) {
    this.config = loadKubeconfig(file, context);
    this.server = this.config.getCurrentCluster()!.server;
    const user = this.config.getCurrentUser();
    this.exec = user?.token || user?.certData || user?.certFile ? undefined : user?.exec;
    this.config.users = this.config.users.map((each) => ({ ...each, exec: undefined }));
  }

  private async send(path: string, query: Query, more: RequestOptions, body?: object) {
    const url = new URL(this.server + path);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
    const options = {
      timeout: SILENCE_SECONDS * 1000,
      signal: this.signal,
      ...more,
      headers: { ...more.headers },
    };
    await this.logIn(options);
    return new Promise<IncomingMessage>((resolve, reject) => {
      let stream: { destroy(error: Error): unknown } = (url.protocol === 'http:' ? http : https)
        .request(url, options, (answer) => resolve((stream = answer)))
        .on('timeout', () => stream.destroy(new Error(`no answer for ${options.timeout / 1000} s`)))
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
  }

  private async logIn(options: RequestOptions): Promise<void> {
    if (this.exec) {
      const credential = await credentialOf(this.exec, this.config.getCurrentCluster()!, {
        signal: this.signal,
      });
      const encoded = (pem: string | undefined) => pem && Buffer.from(pem).toString('base64');
      const [certData, keyData] = [credential.clientCertificateData, credential.clientKeyData].map(encoded);
      this.config.users = this.config.users.map(({ name }) => ({
        name,
        token: credential.token,
        certData,
        keyData,
      }));
    }
    await this.config.applyToHTTPSOptions(options);
  }

  /** An API that is overloaded, or shutting down, says when to ask again. */
  private async request(path: string, query: Query, more: RequestOptions = {}, body?: object) {
    for (let retries = 0; ; retries++) {
      const response = await this.send(path, query, more, body);
      if (response.statusCode === 200) return response;
      const error = await errorOf(response);
      if (error.status === 401) forgetCredential(this.exec, this.config.getCurrentCluster()!);
      const seconds = Number(/^\d+$/.exec(response.headers['retry-after'] ?? '')?.[0]);
      const mayRetry = (error.status === 429 || error.status >= 500) && seconds <= LONGEST_RETRY_AFTER;
      if (!mayRetry || retries === RETRIES) throw error;
      await sleep(seconds * 1000, undefined, { signal: more.signal ?? this.signal });
    }
  }

  /** Hands over every object of one snapshot and returns its version, or throws. */
  async list(path: string, selectors: Query, take: (object: unknown) => void) {
    // If the snapshot expires between two pages, list again in one piece, as client-go does.
    const { items, version } = await this.pages(path, { ...selectors, limit: String(PAGE) }).catch(
      (error: unknown) => {
        if (error instanceof ApiError && error.status === GONE) return this.pages(path, selectors);
        throw error;
      },
    );
    for (const item of items) take(item);
    return version;
  }

  private async pages(path: string, query: Query) {
    const pages: unknown[][] = [];
    for (let next: string | undefined; ;) {
      const parsed = page.safeParse(await json(await this.request(path, { ...query, continue: next })));
      if (!parsed.success) throw new Error('the answer is not a list');
      pages.push(parsed.data.items);
      next = parsed.data.metadata.continue;
      if (!next) return { items: pages.flat(), version: parsed.data.metadata.resourceVersion };
    }
  }

  /** The changes since a list, until `signal`. A watch may rightly be silent, so the caller limits its life. */
  async *watch(
    path: string,
    labelSelector: string | undefined,
    resourceVersion: string,
    signal: AbortSignal,
  ) {
    const query = { labelSelector, resourceVersion, watch: 'true' };
    const response = await this.request(path, query, { signal, timeout: 0 });
    // The abort is an error too, and may come after the loop has stopped listening.
    const lines = createInterface({ input: response }).on('error', () => {});
    for await (const line of lines) {
      const { type, object } = event.parse(JSON.parse(line));
      if (type === 'ERROR') {
        const { code, message } = status.parse(object);
        throw new ApiError(code, `${code} ${message}`);
      }
      if (type !== 'BOOKMARK') yield { deleted: type === 'DELETED', object };
    }
  }

  async patch(path: string, fieldManager: string, patch: object): Promise<void> {
    const headers = { 'Content-Type': 'application/merge-patch+json' };
    await text(await this.request(path, { fieldManager }, { method: 'PATCH', headers }, patch));
  }
}
