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
