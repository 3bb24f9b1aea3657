// One cluster's API. The client library brings the kubeconfig and its ways to log in. Its informers are not used:
// they neither follow pages nor notice a silent connection.
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { createInterface } from 'node:readline';
import { json, text } from 'node:stream/consumers';
import type { KubeConfig } from '@kubernetes/client-node';
import * as z from 'zod';
import { loadKubeconfig } from './kubeconfig.ts';

const PAGE = 250;
const SILENCE_SECONDS = 10;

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

  constructor(
    file: string | undefined,
    context: string | undefined,
    private readonly signal?: AbortSignal,
  ) {
    this.config = loadKubeconfig(file, context);
    this.server = this.config.getCurrentCluster()!.server;
  }

  private async request(path: string, query: Query, more: RequestOptions = {}, body?: object) {
    const url = new URL(this.server + path);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
    const options = { timeout: SILENCE_SECONDS * 1000, signal: this.signal, headers: {}, ...more };
    await this.config.applyToHTTPSOptions(options);
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      let stream: { destroy(error: Error): unknown } = (url.protocol === 'http:' ? http : https)
        .request(url, options, (answer) => resolve((stream = answer)))
        .on('timeout', () => stream.destroy(new Error(`no answer for ${options.timeout / 1000} s`)))
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
    if (response.statusCode !== 200) throw await errorOf(response);
    return response;
  }

  /** Hands over every object of one snapshot and returns its version, or throws. */
  async list(path: string, selectors: Query, take: (object: unknown) => void) {
    for (let next: string | undefined; ;) {
      const response = await this.request(path, { ...selectors, limit: String(PAGE), continue: next });
      const parsed = page.safeParse(await json(response));
      if (!parsed.success) throw new Error('the answer is not a list');
      for (const item of parsed.data.items) take(item);
      next = parsed.data.metadata.continue;
      if (!next) return parsed.data.metadata.resourceVersion;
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
