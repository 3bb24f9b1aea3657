// dhcpd's command line. It reads packets before pf does, so the interfaces named here are all that limits it.
export const DHCPD_CONF = '/etc/dhcpd.conf';

export interface DhcpdFlags {
  path: string;
  interfaces: string[];
  /** With no interface named it serves every one that has a subnet, unless -u keeps it to a UDP socket. */
  everywhere: boolean;
}

/** The options of dhcpd(8) that take a value are -A, -C, -c, -L, -l, -Y and -y. */
export function readFlags(flags: string): DhcpdFlags {
  const words = flags === 'NO' ? [] : (flags.match(/[^\s"']+/g) ?? []);
  const hasSocket = words.some((word) => /^-[dfnv]*u/.test(word));
  const interfaces: string[] = [];
  let path = DHCPD_CONF;
  for (let word; (word = words.shift());) {
    const [, option, attached] = /^-[dfnv]*([ACcLlYy])(.*)/.exec(word) ?? [];
    const value = option && (attached || words.shift());
    if (option === 'c' && value) path = value.replace(/^(?!\/)/, '/');
    if (!word.startsWith('-')) interfaces.push(word);
  }
  return { path, interfaces, everywhere: interfaces.length === 0 && !hasSocket };
}
