import ssh2, { type ParsedKey } from 'ssh2';
import type { Identity } from './identities.ts';
import { fingerprint } from '../known-hosts.ts';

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
