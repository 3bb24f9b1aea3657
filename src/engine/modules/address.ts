import * as z from 'zod';
import { interfaces } from '../../openbsd/ifconfig.ts';
import { sh } from '../../openbsd/shell.ts';
import type { Module, ModuleContext } from './module.ts';
import { address as ipAddress, word } from './params.ts';

const params = z.strictObject({
  interface: word.describe('The interface.'),
  address: ipAddress.describe('An IPv4 or IPv6 address, without a prefix length.'),
});
type Params = z.infer<typeof params>;

function configured({ interface: name, address }: Params, { facts }: ModuleContext) {
  const found = facts.get(interfaces).find((candidate) => candidate.name === name);
  return found?.addresses.find((candidate) => candidate.address === address);
}

function commands({ interface: name, address }: Params, prefix?: number) {
  const family = address.includes(':') ? 'inet6' : 'inet';
  const present = sh`ifconfig ${name} | grep -qF ${`${family} ${address} `}`;
  const mask =
    family === 'inet6'
      ? [address, 'prefixlen', String(prefix ?? 128)]
      : prefix
        ? [`${address}/${prefix}`]
        : [address, 'netmask', '255.255.255.255'];
  return {
    // Adding an address again would overwrite its mask.
    add: `${present} || ${sh`ifconfig ${name} ${family} alias ${mask}`}`,
    remove: `! ${present} || ${sh`ifconfig ${name} ${family} ${address} -alias`}`,
  };
}

export const address: Module<Params, { existed: boolean }> = {
  description: 'Adds an alias to a live interface. Record it for the next boot with a `block`.',
  params,
  facts: () => [interfaces],

  apply(params, context) {
    if (configured(params, context)) return [];
    const { add, remove } = commands(params);
    return [{ summary: `add ${params.address} to ${params.interface}`, run: add, undo: remove }];
  },

  resource: {
    id: (params) => `${params.interface} ${params.address}`,
    claims: ({ address }) => [address],
    origin: (params, context) => ({ existed: configured(params, context) !== undefined }),

    remove(params, context, { existed }, keep) {
      const found = configured(params, context);
      if (!found || existed || keep) return [];
      const { add, remove } = commands(params, found.prefix);
      return [{ summary: `remove ${params.address} from ${params.interface}`, run: remove, undo: add }];
    },
  },
};
