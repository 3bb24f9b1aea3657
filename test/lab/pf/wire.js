// How a thin client (client.pl) has a long-lived process run a command. Text is bytes (latin1).
// Request: program, directory, argument count, arguments and stdin, separated by NULs.
// Reply: "STATUS LENGTH\n", that much stdout, then stderr.
import net from 'node:net';

// An abstract socket belongs to the network namespace. At full length all versions of Node agree on its name.
export const KERNEL_SOCKET = '\0pf'.padEnd(108, '.');

/** Ends a command at once, with a message on stderr. */
export class Exit extends Error {
  constructor(message, status = 1) {
    super(message);
    this.status = status;
  }
}

/** Runs `command(io)`, which returns its exit status, and collects what it prints. */
export function capture(command, { cwd = '/', stdin = '' } = {}) {
  const result = { status: 0, stdout: '', stderr: '' };
  const print = (line) => void (result.stdout += `${line}\n`);
  const warn = (line) => void (result.stderr += `${line}\n`);
  try {
    result.status = command({ cwd, stdin, print, warn }) ?? 0;
  } catch (error) {
    warn(error instanceof Exit ? error.message : error.stack);
    result.status = error instanceof Exit ? error.status : 70;
  }
  return result;
}

/** A server for `programs`, each a function `(args, io)`. */
export function commandServer(programs) {
  return net.createServer({ allowHalfOpen: true }, (socket) => {
    let request = '';
    socket.setEncoding('latin1');
    socket.on('error', () => socket.destroy());
    socket.on('data', (chunk) => (request += chunk));
    socket.on('end', () => {
      const [program, cwd, count, ...rest] = request.split('\0');
      const args = rest.splice(0, Number(count));
      const { status, stdout, stderr } = capture((io) => programs[program](args, io), {
        cwd,
        stdin: rest.join('\0'),
      });
      socket.end(`${status} ${stdout.length}\n${stdout}${stderr}`, 'latin1');
    });
  });
}

export async function callKernel(program, args, stdin = '') {
  const socket = net.connect(KERNEL_SOCKET).setEncoding('latin1');
  socket.end([program, '/', args.length, ...args, stdin].join('\0'), 'latin1');
  const reply = (await socket.toArray()).join('');
  const [head, status, length] = /^(\d+) (\d+)\n/.exec(reply);
  const split = head.length + Number(length);
  return { status: Number(status), stdout: reply.slice(head.length, split), stderr: reply.slice(split) };
}
