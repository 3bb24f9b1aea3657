// Answers the questions of the system's ssh, which asks them through askpass.sh.
import { createServer } from 'node:net';
import { asset } from '../../lib/assets.ts';
import type { Attempt } from '../attempt.ts';

/** Listens at `socket` until the attempt closes. Returns the environment that makes ssh ask there. */
export function serveAskpass(
  socket: string,
  attempt: Attempt,
  answer: (question: string) => Promise<string>,
  fail: (error: unknown) => void,
): NodeJS.ProcessEnv {
  const server = createServer({ allowHalfOpen: true }, (helper) => {
    let question = '';
    attempt.onClose(() => helper.destroy());
    helper.setEncoding('utf8').on('data', (text: string) => (question += text));
    helper.on('end', () => void answer(question).then((text) => helper.end(`${text}\n`), fail));
    helper.on('error', fail);
  });
  server.on('error', fail).listen(socket);
  attempt.onClose(() => server.close());
  return {
    ...process.env,
    SSH_ASKPASS: asset('src/ssh/system/askpass.sh'),
    SSH_ASKPASS_REQUIRE: 'force',
    OCPGW_ASKPASS: socket,
    OCPGW_NODE: process.execPath,
  };
}
