// The Internet's DNS as the lab has it: no name exists. Without it a resolver would wait for an answer.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';

const HEADER = 12;
const ROOT_SERVER = Buffer.from('\x04root\x07example\x00', 'latin1');
const ROOT_NS = Buffer.from([0, 0, 2, 0, 1, 0, 0, 14, 16, 0, ROOT_SERVER.length, ...ROOT_SERVER]);
const ADDRESS = Buffer.from([...ROOT_SERVER, 0, 1, 0, 1, 0, 0, 14, 16, 0, 4, 203, 0, 113, 1]);

function answer(query) {
  const question = query.subarray(HEADER, query.indexOf(0, HEADER) + 5);
  const forRoot = question[0] === 0;
  const records = forRoot && question[2] === 2 ? [ROOT_NS, ADDRESS] : [];
  const count = records.length / 2;
  const header = [query[0], query[1], 0x84, forRoot ? 0 : 3, 0, 1, 0, count, 0, 0, 0, count];
  return Buffer.concat([Buffer.from(header), question, ...records]);
}

export async function serveRoot() {
  const socket = createSocket('udp4', (query, from) => socket.send(answer(query), from.port, from.address));
  await once(socket.bind(53), 'listening');
}
