// What a scenario of operator.js has to hand.
import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { connect as dial, createServer } from 'node:net';
import { connect } from '../../src/ssh/connect.ts';

export { connect };

export const ADMIN = { host: 'gw1', user: 'admin' };

export const local = (script) => execSync(script);

/** `Refusal: message` for a promise that rejects. */
export const outcome = (promise) => promise.catch((error) => `${error.constructor.name}: ${error.message}`);

export const output = async (shell, script) => String((await shell.run(script)).stdout);

/**
 * Logs in, and again by `reconnect`, answering questions from a list.
 * Returns what was asked, and the root shell's uid or the error.
 */
export async function logIn(target, answers) {
  const asked = [];
  const answer = async (...question) => asked.push(question.join(' ')) && answers.shift();
  async function twice() {
    const first = await connect(target, { prompts: answers && { secret: answer, trustHostKey: answer } });
    const second = await first.reconnect().finally(() => first.close());
    return output(second.shell(), 'id -u').finally(() => second.close());
  }
  return { result: await outcome(twice()), asked };
}

/** A slow way to a gateway's sshd. `trips` is the longest chain of question and answer so far. */
export async function slowLink(host = 'gw1') {
  const link = { trips: 0 };
  let asked = 0;
  const server = createServer({ noDelay: true }, (near) => {
    server.close();
    const far = dial({ host, port: 22, noDelay: true });
    const carry = (from, to, stamp, arrive) => {
      from.on('error', () => {}).on('close', () => to.destroy());
      from.on('data', (data) => {
        const depth = stamp();
        setTimeout(() => {
          arrive(depth);
          to.write(data);
        }, 150);
      });
    };
    carry(
      near,
      far,
      () => link.trips + 1,
      (depth) => (asked = depth),
    );
    carry(
      far,
      near,
      () => asked,
      (depth) => (link.trips = depth),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(link, { port: server.address().port });
}
