export const PF_CONF = '/etc/pf.conf';

/** For each of the owner's config files, the command that checks it without loading it. The file is its last word. */
export const PARSERS: Record<string, string> = {
  [PF_CONF]: 'pfctl -nf',
  '/etc/relayd.conf': 'relayd -n -f',
  '/etc/bgpd.conf': 'bgpd -n -f',
  '/var/unbound/etc/unbound.conf': 'unbound-checkconf',
};
