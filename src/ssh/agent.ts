import { connect } from 'node:net';
import ssh2, { type ParsedKey } from 'ssh2';
import type { Identity } from './identities.ts';
import { fingerprint } from './known-hosts.ts';

const REQUEST_IDENTITIES = Buffer.from([0, 0, 0, 1, 11]);

/** The agent's keys that ssh2 can use. */
export function agentIdentities(socket: string): Promise<Identity[]> {
  const agent = new ssh2.OpenSSHAgent(socket);
  const identity = (key: ParsedKey): Identity => ({
    name: `agent key ${key.comment || fingerprint(key.getPublicSSH())}`,
    publicKey: key,
    sign: (data, hash) =>
      new Promise((resolve, reject) => {
        agent.sign(key, data, { hash }, (error, signature) =>
          signature ? resolve(signature) : reject(error ?? new Error('the agent did not sign')),
        );
      }),
  });
  return new Promise((resolve, reject) => {
    agent.getIdentities((error, keys = []) =>
      error ? reject(error) : resolve((keys as ParsedKey[]).map(identity)),
    );
  });
}

/** The types of the agent's FIDO keys and certificates, which ssh2 drops from its list without a word. */
export function unusableAgentKeys(socket: string): Promise<string[]> {
  return new Promise((resolve) => {
    let reply = Buffer.alloc(0);
    const stream = connect(socket).setTimeout(1000, () => stream.destroy());
    stream.write(REQUEST_IDENTITIES);
    stream.on('error', () => resolve([]));
    stream.on('data', (chunk: Buffer) => {
      reply = Buffer.concat([reply, chunk]);
      if (reply.length > 4 && reply.length >= 4 + reply.readUInt32BE()) stream.destroy();
    });
    stream.on('close', () => {
      const types = reply.toString('latin1').match(/(sk-[\w-]+|(ssh|ecdsa)-[\w-]+-cert-v01)@openssh\.com/g);
      resolve([...new Set(types)]);
    });
  });
}
