// Which Service gets which address of the range.
import type { LearntService } from '../../../inventory/learnt/state.ts';
import { addressesIn, contains } from '../../../lib/address.ts';
import type { Skip } from '../reading.ts';
import { incumbentsFirst } from './checked.ts';
import type { Wish } from './services.ts';

const MAX_SERVICES = 200;
const MAX_PROBES = 8;

/** Of these addresses, the ones that some host on the network has. */
export type Probe = (addresses: string[]) => Promise<string[]>;

export interface Ledger {
  range: string;
  before: LearntService[];
  /** Not ours to hand out. */
  taken: Set<string>;
}

/** First everyone keeps what they have, then requests are met, and the rest get the lowest that are free. */
function allocate(wishes: Wish[], { range, before, taken }: Ledger) {
  const holders = new Map<string, string>();
  const addresses = new Map<Wish, string>();
  const isFree = (address: string) =>
    contains(range, address) && !taken.has(address) && !holders.has(address);
  const kept = (wish: Wish, address: string | undefined) =>
    (wish.requested ?? address) === address ? address : undefined;
  const unused = (function* () {
    for (const address of addressesIn(range)) if (isFree(address)) yield address;
  })();

  const choices: ((wish: Wish) => string | undefined | void)[] = [
    (wish) => kept(wish, before.find(({ source }) => source === wish.source)?.address),
    (wish) => kept(wish, wish.announced),
    ({ requested }) => requested,
    ({ requested }) => (requested ? undefined : unused.next().value),
  ];
  for (const choose of choices) {
    for (const wish of wishes.filter((one) => !addresses.has(one))) {
      const address = choose(wish);
      if (!address || !isFree(address)) continue;
      holders.set(address, wish.source);
      addresses.set(wish, address);
    }
  }
  return { addresses, holders };
}

export async function assignAddresses(all: Wish[], ledger: Ledger, probe: Probe, skip: Skip) {
  const { range, before } = ledger;
  const wishes = incumbentsFirst(all, before);
  for (const { source } of wishes.splice(MAX_SERVICES))
    skip(source, `there are already ${MAX_SERVICES} Services`);

  const taken = new Set(ledger.taken);
  const cleared = new Set(before.map(({ address }) => address));
  let { addresses, holders } = allocate(wishes, ledger);
  for (let round = 0; round < MAX_PROBES; round++) {
    const fresh = [...addresses.values()].filter((address) => !cleared.has(address));
    if (fresh.length === 0) break;
    const occupied = await probe(fresh);
    for (const address of fresh) (occupied.includes(address) ? taken : cleared).add(address);
    ({ addresses, holders } = allocate(wishes, { ...ledger, taken }));
  }

  function whyNot({ requested }: Wish): string {
    if (!requested) return `no address of ${range} is free`;
    if (!contains(range, requested)) return `its loadBalancerIP ${requested} is outside the range ${range}`;
    return `its loadBalancerIP ${requested} belongs to ${holders.get(requested) ?? 'another host'}`;
  }
  return wishes.flatMap((wish): LearntService[] => {
    const { requested, announced, ...service } = wish;
    const address = addresses.get(wish);
    if (address && cleared.has(address)) return [{ ...service, address }];
    skip(wish.source, whyNot(wish));
    return [];
  });
}
