import ipaddr from 'ipaddr.js';

/** One spelling for each address. Anything else stays as it is. */
export function canonical(word: string): string {
  return ipaddr.IPv6.isValid(word) ? ipaddr.parse(word).toString() : word;
}

/** Whether an address or a CIDR block holds this address; undefined for a word that is neither. */
export function holds(block: string, address: string): boolean | undefined {
  const [base = '', length] = block.split('/');
  if (!ipaddr.IPv4.isValidFourPartDecimal(base) && !ipaddr.IPv6.isValid(base)) return undefined;
  const [network, host] = [ipaddr.parse(base), ipaddr.parse(address)];
  const bits = length ? Number(length) : network.toByteArray().length * 8;
  return network.kind() === host.kind() && host.match(network, bits);
}

export function networkOf(address: string, prefix: number): string {
  const family = address.includes(':') ? ipaddr.IPv6 : ipaddr.IPv4;
  return `${family.networkAddressFromCIDR(`${address}/${prefix}`).toString()}/${prefix}`;
}

export const isLoopback = (address: string) => address === '::1' || address.startsWith('127.');

// The names, in /etc/services and in relayd's grammar, of the ports that a cluster uses.
const SERVICES: Record<string, number> = { domain: 53, www: 80, http: 80, https: 443 };

/** NaN for the name of any other service. */
export const portOf = (word: string) => SERVICES[word] ?? Number(word);

export interface PortRange {
  low: number;
  high: number;
}

/** `80`, `www` or `6000:6010`. */
export function portRange(word: string): PortRange {
  const [low = '', high = low] = word.split(':');
  return { low: portOf(low), high: portOf(high) };
}

export const inRange = ({ low, high }: PortRange, port: number) => low <= port && port <= high;
