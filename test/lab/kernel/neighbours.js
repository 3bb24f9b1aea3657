// arp(8) and ndp(8): Linux's neighbour caches, and the gateway's own addresses.
import { exec, inNetwork } from '../supervisor/exec.js';
import { bytesOf, parsePrefix } from './address.js';
import { Failure, unmodelled } from './failure.js';

export async function neighbours(kernel, family) {
  const json = await exec(inNetwork(kernel.gateway.name, 'ip', '-json', '-family', family, 'neighbour'));
  return JSON.parse(json).map(({ dst, lladdr, dev }) => ({ address: dst, lladdr, device: dev }));
}

async function entries(kernel, family) {
  const own = kernel
    .list()
    .flatMap(({ addresses, lladdr, name }) =>
      addresses
        .filter((each) => lladdr && each.family === family)
        .map(({ address }) => ({ address, lladdr, device: name, local: true })),
    );
  const others = (await neighbours(kernel, family)).filter(
    (each) => !own.some(({ address }) => address === each.address),
  );
  return [...own, ...others].sort((a, b) => bytesOf(a.address).compare(bytesOf(b.address)));
}

const cache = (program, family, heading, line) =>
  async function (call, args) {
    const options = args.filter((word) => word.startsWith('-')).join('');
    const host = args.find((word) => !word.startsWith('-'));
    if (/[^-adn]/.test(options) || !(host || options.includes('a')))
      throw unmodelled(program, args.join(' '));
    const wanted = host && parsePrefix(host, family)?.address;
    if (host && !wanted) throw new Failure(`${program}: ${host}: no address associated with name`);
    const found = (await entries(call.kernel, family)).filter(({ address }) => !host || address === wanted);

    if (options.includes('d')) {
      call.needRoot(program);
      const learned = found.filter(({ local }) => !local);
      if (host && learned.length === 0) throw new Failure(`${program}: delete: can't locate ${host}`);
      for (const { address, device } of learned) {
        await exec(inNetwork(call.kernel.gateway.name, 'ip', 'neighbour', 'delete', address, 'dev', device));
        call.out(`${address} (${address}) deleted`);
      }
    } else if (host && found.length === 0) {
      call.out(`${host} (${wanted}) -- no entry`);
      call.status = 1;
    } else call.out(heading, ...found.map(line));
  };

const columns = (host, lladdr, device, expire) =>
  `${host.padEnd(36)} ${lladdr.padEnd(17)} ${device.padStart(7)} ${expire.padEnd(9)}`;

function common({ address, lladdr, device, local }) {
  const expire = lladdr ? '19m59s' : 'expired';
  return columns(address, lladdr ?? '(incomplete)', device, local ? 'permanent' : expire);
}

export const arp = cache(
  'arp',
  'inet',
  `${columns('Host', 'Ethernet Address', 'Netif', 'Expire')} Flags`,
  (entry) => `${common(entry)} ${entry.local ? 'l' : ''}`,
);

export const ndp = cache(
  'ndp',
  'inet6',
  `${columns('Neighbor', 'Linklayer Address', 'Netif', 'Expire')} S Flags`,
  (entry) => `${common(entry)} ${entry.lladdr ? 'R' : 'I'} ${entry.local ? 'l' : ''}`,
);
