// A relay whose protocol is http. It filters each request of a session, and chooses a table for each.
import http from 'node:http';
import { filter } from './filter.js';

const head = (firstLine, headers) =>
  `${[firstLine, ...headers.map((pair) => pair.join(': '))].join('\r\n')}\r\n\r\n`;

/** Without `return error` relayd closes the session and says nothing. */
function abort(client, { protocol }, status, label = '') {
  if (!protocol.returnError) return void client.destroy();
  const reason = http.STATUS_CODES[status];
  const page = `<!DOCTYPE html>\n<html>\n<body>\n<h1>${reason}</h1>\n<div id='l'>${label}</div>\n</body>\n</html>\n`;
  const headers = { Server: 'OpenBSD relayd', Connection: 'close', 'Content-Length': page.length };
  client.end(head(`HTTP/1.0 ${status} ${reason}`, Object.entries(headers)) + page);
}

const macrosOf = ({ name, timeout }, client) => ({
  REMOTE_ADDR: client.remoteAddress,
  REMOTE_PORT: client.remotePort,
  SERVER_ADDR: client.localAddress,
  SERVER_PORT: client.localPort,
  SERVER_NAME: name,
  TIMEOUT: timeout,
});

/** Host comes once, and a URL in the request line must agree with it. */
function hasBadHost({ url, headersDistinct: { host = [] } }) {
  const named = /^\w+:\/\/([^/]*)/.exec(url)?.[1];
  return host.length > 1 || host.some((value) => named && value.toLowerCase() !== named.toLowerCase());
}

/** Serves one session. `connector(table)` picks a backend, and returns a function that connects to it, or nothing. */
export function relayHttp(relay, client, connector) {
  const server = http.createServer({ maxHeaderSize: relay.protocol.headerLength, requireHostHeader: false });
  const session = { macros: macrosOf(relay, client) };
  const judge = ({ method, rawHeaders }, direction) =>
    filter(relay.protocol.rules, { direction, method, rawHeaders }, session);
  let backend;

  /** Returns the request as it goes on, or nothing if it has been refused. */
  function admit(request) {
    if (hasBadHost(request)) return abort(client, relay, 400);
    const verdict = judge(request, 'request');
    if (!verdict.passes) return abort(client, relay, 403, session.label);
    // The connection to a backend lasts until a request chooses another table.
    if (backend && backend.table !== verdict.table) backend = void backend.agent.destroy();
    return verdict;
  }

  function forward({ method, url: path }, { table, headers }) {
    if (!backend) {
      const createConnection = connector(table);
      if (!createConnection) return abort(client, relay, 502);
      const agent = Object.assign(new http.Agent({ keepAlive: true, maxSockets: 1 }), { createConnection });
      backend = { table, agent };
    }
    return http
      .request({ agent: backend.agent, method, path, headers: headers.flat() })
      .on('error', () => abort(client, relay, 500));
  }

  server.on('request', async (request, response) => {
    const verdict = admit(request);
    if (!verdict) return;
    // relayd connects only once it has read a body of known length, and holds that in memory until then.
    const waits = !backend && 'content-length' in request.headers;
    const held = waits ? await request.toArray().catch(() => undefined) : [];
    const outgoing = held && forward(request, verdict);
    if (!outgoing) return;
    outgoing.on('response', (reply) => {
      response.writeHead(reply.statusCode, reply.statusMessage, judge(reply, 'response').headers.flat());
      reply.on('error', () => client.destroy()).pipe(response);
    });
    if (waits) outgoing.end(Buffer.concat(held));
    else request.pipe(outgoing);
  });
  server.on('connect', (request) => admit(request) && client.destroy());
  server.on('upgrade', (request, _, early) => {
    const verdict = admit(request);
    if (!verdict) return undefined;
    const websocket = /websocket/i.test(request.headers.upgrade);
    if (websocket && !relay.protocol.websockets) return abort(client, relay, 403);
    const answer = (reply) =>
      client.write(
        head(`HTTP/1.1 ${reply.statusCode} ${reply.statusMessage}`, judge(reply, 'response').headers),
      );
    return forward(request, verdict)
      ?.on('response', (reply) => {
        answer(reply);
        reply.pipe(client);
      })
      .on('upgrade', (reply, socket, first) => {
        if (!websocket) return abort(client, relay, 502);
        answer(reply);
        client.write(first);
        socket.on('error', () => client.destroy()).write(early);
        return client.pipe(socket).pipe(client);
      })
      .end();
  });
  server.emit('connection', client);
}
