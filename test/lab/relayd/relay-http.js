// A relay whose protocol is http: it edits headers, and lets a WebSocket through only if told to.
import http from 'node:http';

/** Applies the protocol's rules to a flat list of header names and values. */
function editHeaders(raw, direction, { name: relayName, protocol, timeout }, client) {
  const macros = {
    REMOTE_ADDR: client.remoteAddress,
    REMOTE_PORT: client.remotePort,
    SERVER_ADDR: client.localAddress,
    SERVER_PORT: client.localPort,
    SERVER_NAME: relayName,
    TIMEOUT: timeout,
  };
  let headers = raw.flatMap((name, i) => (i % 2 ? [] : [[name, raw[i + 1]]]));
  for (const { action, name, value = '' } of protocol.rules.filter((rule) => rule.direction === direction)) {
    const text = value.replace(/\$([A-Z_]+)/g, (written, macro) => macros[macro] ?? written);
    const existing = headers.find(([other]) => other.toLowerCase() === name.toLowerCase());
    if (action === 'remove') headers = headers.filter((header) => header !== existing);
    else if (!existing) headers.push([name, text]);
    else existing[1] = action === 'append' ? `${existing[1]}, ${text}` : text;
  }
  return headers;
}

const head = (firstLine, headers) =>
  `${[firstLine, ...headers.map((pair) => pair.join(': '))].join('\r\n')}\r\n\r\n`;

/** Without `return error` relayd closes the session and says nothing. */
function abort(client, { protocol }, status) {
  if (protocol.returnError)
    client.end(head(`HTTP/1.0 ${status} ${http.STATUS_CODES[status]}`, [['Connection', 'close']]));
  else client.destroy();
}

/** Serves one session. `connect` opens its one connection to a backend. */
export function relayHttp(relay, client, connect) {
  const server = http.createServer({ maxHeaderSize: relay.protocol.headerLength, requireHostHeader: false });
  const agent = Object.assign(new http.Agent({ keepAlive: true, maxSockets: 1 }), {
    createConnection: connect,
  });
  const edit = (message, direction) => editHeaders(message.rawHeaders, direction, relay, client);
  const forward = (request) =>
    http
      .request({ agent, method: request.method, path: request.url, headers: edit(request, 'request').flat() })
      .on('error', () => abort(client, relay, 500));

  server.on('request', (request, response) => {
    const outgoing = forward(request).on('response', (reply) => {
      response.writeHead(reply.statusCode, reply.statusMessage, edit(reply, 'response').flat());
      reply.on('error', () => client.destroy()).pipe(response);
    });
    request.pipe(outgoing);
  });
  server.on('upgrade', (request, _, early) => {
    const websocket = /websocket/i.test(request.headers.upgrade);
    if (websocket && !relay.protocol.websockets) return abort(client, relay, 403);
    const answer = (reply) =>
      client.write(head(`HTTP/1.1 ${reply.statusCode} ${reply.statusMessage}`, edit(reply, 'response')));
    return forward(request)
      .on('response', (reply) => {
        answer(reply);
        reply.pipe(client);
      })
      .on('upgrade', (reply, backend, first) => {
        if (!websocket) return abort(client, relay, 502);
        answer(reply);
        client.write(first);
        backend.write(early);
        return client.pipe(backend).pipe(client);
      })
      .end();
  });
  server.emit('connection', client);
}
