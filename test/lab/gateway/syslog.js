// /dev/log. The C library falls back to a stream socket, which is the kind that Node has.
import { appendFile, chmodSync } from 'node:fs';
import { createServer } from 'node:net';

const FILES = { 3: 'daemon', 4: 'authlog', 10: 'secure' };
const NOTICE = 5;

export function serveSyslog(root) {
  function log(message) {
    const [, priority, text] = /^<(\d+)>(.*)/s.exec(message) ?? [];
    if (!text) return;
    const own = FILES[priority >> 3];
    const files = [own, (!own || own === 'daemon') && (priority & 7) <= NOTICE && 'messages'];
    for (const file of files.filter(Boolean))
      appendFile(`${root}/var/log/${file}`, `${text.trimEnd()}\n`, () => {}); // The disk may be full.
  }
  createServer((socket) => {
    socket.on('error', () => {}).on('data', (data) => String(data).split('\0').forEach(log));
  }).listen(`${root}/dev/log`, () => chmodSync(`${root}/dev/log`, 0o666));
}
