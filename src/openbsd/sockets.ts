import type { Fact } from './fact.ts';

export interface Listener {
  protocol: 'tcp' | 'udp';
  /** `*` for every address. */
  address: string;
  port: number;
}

/** The IPv4 sockets that wait for clients. netstat writes an address and its port as `192.0.2.1.53`. */
export const listeners: Fact<Listener[]> = {
  command: 'netstat -an -f inet',
  parse: ({ stdout }) =>
    [...stdout.toString().matchAll(/^(tcp|udp) +\d+ +\d+ +(\S+)\.(\d+) +\*\.\*/gm)].map(
      ([, protocol, address = '', port]) => ({
        protocol: protocol as Listener['protocol'],
        address,
        port: Number(port),
      }),
    ),
};
