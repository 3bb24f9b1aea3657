// The names that a configuration may use for numbers.
import { existsSync, readFileSync } from 'node:fs';

const table = (text) =>
  new Map(text.split(' ').map((pair) => [pair.split('=')[0], Number(pair.split('=')[1])]));

export const PROTOCOLS = table(
  'icmp=1 igmp=2 ipencap=4 tcp=6 udp=17 ipv6=41 gre=47 esp=50 ah=51 ipv6-icmp=58 icmp6=58 ospf=89 carp=112 pfsync=240',
);
export const ICMP_TYPES = {
  4: table('echorep=0 unreach=3 squench=4 redir=5 echoreq=8 routeradv=9 routersol=10 timex=11 paramprob=12'),
  6: table(
    'unreach=1 toobig=2 timex=3 paramprob=4 echoreq=128 echorep=129 listqry=130 listenrep=131 ' +
      'routersol=133 routeradv=134 neighbrsol=135 neighbradv=136 redir=137',
  ),
};
const SERVICES = table(
  'ftp=21 ssh=22 telnet=23 smtp=25 domain=53 bootps=67 bootpc=68 tftp=69 www=80 http=80 pop3=110 auth=113 ntp=123 ' +
    'imap=143 snmp=161 bgp=179 https=443 isakmp=500 syslog=514 dhcpv6-client=546 dhcpv6-server=547 ' +
    'submission=587 domain-s=853 imaps=993 pop3s=995 ipsec-nat-t=4500',
);
const USERS = table('root=0 _unbound=53 _pbuild=55 _dhcp=77 _ntp=83 _relayd=89');

function rows(path, separator) {
  const lines = existsSync(path) ? readFileSync(path, 'latin1').split('\n') : [];
  return lines.map((line) => line.replace(/#.*/, '').trim().split(separator));
}

export const nameOf = (names, number) =>
  [...names].find(([, value]) => value === number)?.[0] ?? String(number);

export function portNumber(name) {
  if (SERVICES.has(name)) return SERVICES.get(name);
  const row = rows('/etc/services', /\s+/).find((fields) => fields.includes(name));
  return row && parseInt(row[1]);
}

export function userId(name) {
  const row = rows('/etc/passwd', ':').find(([user]) => user === name);
  return row ? Number(row[2]) : USERS.get(name);
}

/** Host names come from /etc/hosts alone. */
export function hostAddresses(name) {
  return rows('/etc/hosts', /\s+/).flatMap(([address, ...names]) => (names.includes(name) ? [address] : []));
}
