// Runs on a lab host. Makes the requests on its standard input as the cluster's administrator, and prints the answers.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { json } from 'node:stream/consumers';

const [certificate, token] = process.argv.slice(2);
const agent = new Agent({ ca: readFileSync(certificate), keepAlive: true, maxSockets: 16 });

async function call({ method, path, body }) {
  const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
  const headers = { Authorization: `Bearer ${token}`, 'Content-Type': type };
  const response = await new Promise((resolve, reject) =>
    request(`https://192.0.2.71:6443${path}`, { method, headers, agent }, resolve)
      .on('error', reject)
      .end(body && JSON.stringify(body)),
  );
  const answer = await json(response);
  if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${answer.message}`);
  return answer;
}

console.log(JSON.stringify(await Promise.all((await json(process.stdin)).map(call))));
agent.destroy();
