import { once } from 'node:events';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { Refusal } from '../../lib/errors.ts';
import { listenersOf, type Ports, ROLES } from '../../operations/mock-node/answers.ts';
import { type Request, startMockNode } from '../../operations/mock-node/server.ts';
import { paint, print, printable, table } from '../output.ts';
import { untilSignalled } from '../signals.ts';
import { indent } from '../status-view.ts';

interface Flags extends Ports {
  role?: string;
  name?: string;
  listen?: string;
}

const log = (text: string) => print(`${paint('dim', new Date().toTimeString().slice(0, 8))} ${text}`);

/** Checks come every few seconds, so each shows only when its answer changes. */
function requestLog(): (request: Request) => void {
  const lastAnswers = new Map<string, number>();
  return ({ client, port, method, path, status, check }) => {
    const line = printable(`${client} ${check ? 'checks' : 'calls'} ${port}: ${method} ${path}`);
    if (check && lastAnswers.get(line) === status) return;
    if (check) lastAnswers.set(line, status);
    log(`${line} ${paint(status === 200 ? 'green' : 'red', String(status))}`);
  };
}

export async function run(_: string[], flags: Flags): Promise<number> {
  const { name = hostname(), listen: address, role: wanted = 'control-plane' } = flags;
  const role = ROLES.find((one) => one === (wanted === 'master' ? 'control-plane' : wanted));
  if (!role)
    throw new Refusal({ cause: `there is no role "${wanted}"`, fix: `use one of ${ROLES.join(', ')}` });
  if (address !== undefined && !isIP(address))
    throw new Refusal({
      cause: `"${address}" is not an address`,
      fix: "give --listen one of this machine's",
    });

  const listeners = listenersOf(role, flags);
  const node = await startMockNode({ name, address, listeners, onRequest: requestLog() });
  process.on('SIGUSR2', () => {
    node.ready = !node.ready;
    log(node.ready ? 'ready again' : 'no longer ready: the checks fail, and calls are still answered');
  });
  await untilSignalled(async (signal) => {
    print(
      `${paint('bold', printable(name))} plays a ${role} node on ${address ?? 'every address of this machine'}.\n`,
    );
    print(
      indent(
        table(listeners.map(({ port, tls, service }) => [String(port), tls ? 'https' : 'http', service])),
      ),
    );
    print(`\nCtrl-C ends it. "kill -USR2 ${process.pid}" makes it fail its checks, or pass them again.`);
    await once(signal, 'abort');
  });
  node.close();
  return 0;
}
