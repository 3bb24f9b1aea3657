// The address pool of a nat-to or rdr-to, as an nftables chain that picks a member and translates.
import { formatAddress } from './addresses.js';
import { FAMILY, hostRanges, IP } from './criteria.js';

const MOST_MEMBERS = 256;

/** A pool's members by address family, in the order of their addresses. */
export function poolAddresses(pf, path, rule) {
  const { host } = rule.nat ?? rule.rdr;
  const members = (af) =>
    hostRanges(pf, path, host, af).flatMap(([first, last]) =>
      Array.from({ length: Math.min(Number(last - first) + 1, MOST_MEMBERS) }, (_, i) => first + BigInt(i)),
    );
  return Object.fromEntries((rule.af ? [rule.af] : [4, 6]).map((af) => [af, members(af)]));
}

/** The test that gives member `i` its turn. The last member takes what the others leave. */
function turn({ type, key }, af, i, count) {
  if (i === count - 1) return '';
  if (type === 'source-hash') return `jhash ${IP[af]} saddr mod ${count} seed 0x${key.slice(0, 8)} == ${i}`;
  return `numgen ${type === 'random' ? 'random' : 'inc'} mod ${count - i} == 0`;
}

export function translations(rule, af, value) {
  const { port, staticPort } = rule.nat ?? rule.rdr;
  const verb = `${rule.nat ? 'snat' : 'dnat'} ${IP[af]} to`;
  const address = formatAddress(af, value);
  const ports = port ?? (rule.nat && !staticPort && '50001-65535');
  const withPort = `meta l4proto { tcp, udp } ${verb} ${af === 6 ? `[${address}]` : address}:${ports}`;
  return [...(ports ? [withPort] : []), `${verb} ${address}`];
}

/** Adds the chain `name`, and what it needs, to `program`. `take` gives what is done with the member whose turn it is. */
export function compilePool(program, name, rule, addresses, take = translations) {
  const pool = rule.nat ?? rule.rdr;
  const returning = [];
  const turns = [];
  for (const [af, members] of Object.entries(addresses).map(([key, values]) => [Number(key), values])) {
    // On OpenBSD such a rule loads, and then fails every connection.
    if (pool.type === 'least-states' && pool.host.kind === 'network') continue;
    members.forEach((value, i) => {
      const member = `${name}_${af}_${value.toString(16)}`;
      const remember = pool.sticky ? [`update @${member} { ${IP[af]} saddr }`] : [];
      program.chains.set(member, [...remember, ...take(rule, af, value)]);
      turns.push(`${FAMILY[af]} ${turn(pool, af, i, members.length)} goto ${member}`);
      if (!pool.sticky) return;
      program.sets.set(member, `type ipv${af}_addr; flags dynamic, timeout; timeout 90s;`);
      returning.push(`${IP[af]} saddr @${member} goto ${member}`);
    });
  }
  program.chains.set(name, [...returning, ...turns, 'drop']);
}
