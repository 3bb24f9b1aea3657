// Rules and tables as pfctl prints them.
import { formatAddress, formatNetwork } from './addresses.js';
import { ICMP_TYPES, nameOf, PROTOCOLS } from './names.js';

const words = (...parts) => parts.flat().filter(Boolean).join(' ');

function formatHost(host) {
  switch (host.kind) {
    case 'network':
      return host.bits === 0 ? 'any' : formatNetwork(host);
    case 'range':
      return `${formatAddress(host.af, host.value)} - ${formatAddress(host.af, host.last)}`;
    case 'table':
      return `<${host.name}>`;
    case 'dynamic':
      return `(${[host.name, ...host.modifiers].join(':')})`;
    default:
      return host.kind;
  }
}

function formatComparison(name, { op, values }) {
  if (op === ':') return `${name} ${values.join(':')}`;
  return values.length > 1 ? `${name} ${values.join(` ${op} `)}` : `${name} ${op} ${values[0]}`;
}

function formatMatch({ src, srcPort, dst, dstPort, receivedOn, user, flags, icmp, tagged }) {
  const side = (host, port) =>
    words(host.not && '!', formatHost(host), port && formatComparison('port', port));
  const ends = `from ${side(src, srcPort)} to ${side(dst, dstPort)}`;
  return {
    head: words(
      ends === 'from any to any' ? 'all' : ends,
      receivedOn && `${receivedOn.not ? '!' : ''}received-on ${receivedOn.name}`,
      user && formatComparison('user', user),
      flags && `flags ${flags}`,
      icmp && `${icmp.af === 4 ? 'icmp' : 'icmp6'}-type ${nameOf(ICMP_TYPES[icmp.af], icmp.type)}`,
    ),
    tail: tagged && words(tagged.not && '!', 'tagged', tagged.name),
  };
}

function formatPool(keyword, { host, port, type, key, sticky, staticPort }) {
  return words(
    keyword,
    formatHost(host),
    port && `port ${port}`,
    type,
    key && `0x${key}`,
    sticky && 'sticky-address',
    staticPort && 'static-port',
  );
}

function formatState({ state, stateOptions = [] }) {
  if (stateOptions.length > 0) return `${state} state (${stateOptions.join(', ')})`;
  return state && state !== 'keep' && `${state} state`;
}

export const isUnnamed = (anchor) => /(^|\/)_[^/]*$/.test(anchor);

/** Without `criteria`, leaves out addresses, ports and the like. */
export function formatRule(rule, criteria = true) {
  const { on } = rule;
  const match = criteria ? formatMatch(rule) : {};
  return words(
    rule.action,
    rule.call && !isUnnamed(rule.call) && `"${rule.call}"`,
    rule.policy,
    rule.direction,
    rule.log,
    rule.quick && 'quick',
    on?.name && words('on', on.not && '!', on.name),
    (on?.rdomain || rule.rdomain) && 'on rdomain 0',
    { 4: 'inet', 6: 'inet6' }[rule.af],
    rule.proto && `proto ${nameOf(PROTOCOLS, rule.proto)}`,
    match.head,
    rule.set && `set (${rule.set.join(', ')})`,
    formatState(rule),
    rule.scrub && `scrub (${rule.scrub.join(' ')})`,
    rule.allowOpts && 'allow-opts',
    rule.label && `label "${rule.label}"`,
    rule.tag && `tag ${rule.tag}`,
    match.tail,
    rule.nat && formatPool('nat-to', rule.nat),
    rule.rdr && formatPool('rdr-to', rule.rdr),
  );
}

export const formatEntry = (entry) => (entry.not ? '!' : '') + formatNetwork(entry);

export function formatTable({ name, flags, files = [], inline }) {
  return words(
    `table <${name}>`,
    ['const', 'persist', 'counters'].filter((flag) => flags.includes(flag)),
    files.map((file) => `file "${file}"`),
    inline && words('{', inline.map(formatEntry), '}'),
  );
}
