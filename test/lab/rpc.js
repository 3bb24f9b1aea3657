// Calls in both directions over a socket, one JSON document to a line.
import { createInterface } from 'node:readline';

/** Serves `handlers` to the other end, and returns a function that calls the other end's. */
export function rpc(socket, handlers = {}) {
  const waiting = new Map();
  let nextId = 0;
  const send = (message) => socket.write(`${JSON.stringify(message)}\n`);

  async function serve({ id, method, args }) {
    try {
      send({ id, result: await handlers[method](...args) });
    } catch (error) {
      send({ id, error: error.message });
    }
  }

  createInterface({ input: socket })
    .on('error', () => socket.destroy())
    .on('line', (line) => {
      const message = JSON.parse(line);
      if (message.method) return void serve(message);
      waiting.get(message.id)(message);
      waiting.delete(message.id);
    });
  socket.on('error', () => socket.destroy());
  socket.on('close', () => waiting.forEach((settle) => settle({ error: 'the lab has stopped' })));

  return async (method, ...args) => {
    if (socket.destroyed) throw new Error('the lab has stopped');
    // JSON would turn a missing last argument into null, which defeats default values.
    while (args.length > 0 && args.at(-1) === undefined) args.pop();
    const id = nextId++;
    send({ id, method, args });
    const { result, error } = await new Promise((settle) => waiting.set(id, settle));
    if (error !== undefined) throw new Error(error);
    return result;
  };
}
