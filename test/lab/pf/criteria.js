// What a pf rule matches, as nftables expressions. A criterion is a list of alternatives:
// [] never matches, and [''] always does.
import { formatAddress, lastOf, rangesOf, within } from './addresses.js';
import { devicesOf, networksOf } from './interfaces.js';

export const IP = { 4: 'ip', 6: 'ip6' };
export const FAMILY = { 4: 'meta nfproto ipv4', 6: 'meta nfproto ipv6' };
const ALWAYS = [''];
const PFSYNC = 240;
const TCP_FLAGS = 'FSRPAUEW';

export const allOf = (...criteria) =>
  criteria.reduce(
    (lines, next) => lines.flatMap((line) => next.map((part) => `${line} ${part}`.trim())),
    ALWAYS,
  );

const when = (value, criterion) => (value ? criterion(value) : ALWAYS);

function member(selector, items, not) {
  if (items.length === 0) return not ? ALWAYS : [];
  return [`${selector} ${not ? '!= ' : ''}{ ${items.join(', ')} }`];
}

export function onInterface(pf, selector, { name, not }) {
  const devices = devicesOf(pf.interfaces, name).map((device) => `"${device}"`);
  return member(selector, devices, not);
}

/** The ranges of addresses that a host in a rule of the anchor `path` covers now. */
export function hostRanges(pf, path, host, af) {
  if (host.kind === 'table') return rangesOf(pf.entries(path, host.name), af);
  if (host.kind === 'dynamic') return rangesOf(networksOf(pf.interfaces, host.name, host.modifiers), af);
  return host.af === af ? [[host.value, host.last ?? lastOf(host)]] : [];
}

function reversePath(pf, not) {
  return pf.interfaces.flatMap(({ name }) =>
    allOf(onInterface(pf, 'iifname', { name }), onInterface(pf, 'fib saddr oifname', { name, not: !not })),
  );
}

function address(pf, path, field, host, af) {
  if (host.kind === 'any') return ALWAYS;
  if (host.kind === 'no-route') return [`fib ${field} oif ${host.not ? 'exists' : 'missing'}`];
  if (host.kind === 'urpf-failed') return reversePath(pf, host.not);
  const items = hostRanges(pf, path, host, af).map((range) =>
    [...new Set(range)].map((value) => formatAddress(af, value)).join('-'),
  );
  return member(`${IP[af]} ${field}`, items, host.not);
}

function numberRanges({ op, values: [a, b] }, max) {
  const outside = (low, high) => [
    [0, low - 1],
    [high + 1, max],
  ];
  const ranges = {
    '=': [[a, a]],
    '!=': outside(a, a),
    '<': [[0, a - 1]],
    '<=': [[0, a]],
    '>': [[a + 1, max]],
    '>=': [[a, max]],
    ':': [[a, b]],
    '><': [[a + 1, b - 1]],
    '<>': outside(a, b),
  }[op];
  return ranges.filter(([first, last]) => first <= last);
}

function number(selector, comparison, max = 65535) {
  return when(comparison, () =>
    numberRanges(comparison, max).map((range) => `${selector} ${[...new Set(range)].join('-')}`),
  );
}

function tcpFlags({ flags, proto }) {
  if (!flags || flags === 'any') return ALWAYS;
  const [set, mask] = flags
    .split('/')
    .map((text) => [...text].reduce((n, f) => n | (1 << TCP_FLAGS.indexOf(f)), 0));
  return [`tcp flags & ${mask} == ${set}`, ...(proto ? [] : ['meta l4proto != tcp'])];
}

const protocol = (proto) => [proto === PFSYNC ? 'udp dport 3780' : `meta l4proto ${proto}`];

/**
 * The end of the packet that this direction may translate. After a `match` rule with nat-to or rdr-to,
 * later rules see the address and port that it picked.
 */
function translatableEnd({ pf, path, direction, picks }, rule, af) {
  const [field, host, port] =
    direction === 'in' ? ['daddr', rule.dst, rule.dstPort] : ['saddr', rule.src, rule.srcPort];
  const portTest = number(direction === 'in' ? 'th dport' : 'th sport', port);
  const plain = allOf(address(pf, path, field, host, af), portTest);
  if (picks.all.length === 0 || (host.kind === 'any' && !port)) return plain;
  const routed = host.kind === 'no-route' || host.kind === 'urpf-failed';
  const ranges = host.kind === 'any' || routed ? [] : hostRanges(pf, path, host, af);
  const fitting = picks.all.filter(
    (pick) =>
      pick.af === (af ?? pick.af) &&
      (host.kind === 'any' || within(ranges, pick.value) !== Boolean(host.not)),
  );
  const withPort = fitting.filter(
    (pick) => pick.port && (!port || within(numberRanges(port, 65535), pick.port)),
  );
  const withoutPort = fitting.filter((pick) => !pick.port);
  // A rule that picks must not meet its own pick, so the packet as it came is tried last.
  return [
    ...picks.oneOf(withPort),
    ...allOf(picks.oneOf(withoutPort), portTest),
    ...allOf(picks.none, plain),
  ];
}

/** The alternatives under which a rule matches, tags aside. At most one of them holds for any packet. */
export function criteria(context, rule) {
  const { pf, path, direction } = context;
  const inbound = direction === 'in';
  const addressed = rule.src.kind !== 'any' || rule.dst.kind !== 'any';
  const families = rule.af || !addressed ? [rule.af] : [4, 6];
  return families.flatMap((af) =>
    allOf(
      when(rule.on?.name, () => onInterface(pf, inbound ? 'iifname' : 'oifname', rule.on)),
      when(rule.receivedOn, (spec) => onInterface(pf, 'iifname', spec)),
      when(af, () => [FAMILY[af]]),
      when(rule.proto, protocol),
      inbound ? address(pf, path, 'saddr', rule.src, af) : address(pf, path, 'daddr', rule.dst, af),
      inbound ? number('th sport', rule.srcPort) : number('th dport', rule.dstPort),
      translatableEnd(context, rule, af),
      number('meta skuid', rule.user, 2 ** 32 - 2),
      tcpFlags(rule),
      when(rule.icmp, ({ type }) => [`${af === 4 ? 'icmp' : 'icmpv6'} type ${type}`]),
    ),
  );
}
