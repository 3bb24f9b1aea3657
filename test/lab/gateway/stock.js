// The files that differ from one gateway to the next, or whose mode matters, as an installer leaves them.
import { bare } from '../layout.js';
import { maskOf } from '../kernel/address.js';

export const ADMIN = 1000;
export const CRONTAB = 66;
export const UNBOUND = 53;

const USERS = [
  ['root', 0, '/root', '/bin/ksh'],
  ['sshd', 27],
  ['_unbound', UNBOUND, '/var/unbound'],
  ['_pbuild', 55],
  ['www', 67, '/var/www'],
  ['_bgpd', 75],
  ['_tftpd', 79],
  ['_relayd', 89],
  ['admin', ADMIN, '/home/admin', '/bin/ksh'],
  ['nobody', 32767],
  // The name that Debian's bgpd asks for.
  ['_openbgpd', 75],
];

// As on OpenBSD, it starts with comments of its own, and not with the header of crontab(1).
const ROOT_CRONTAB = `#
# /var/cron/tabs/root - root's crontab
#
SHELL=/bin/sh
PATH=/bin:/sbin:/usr/bin:/usr/sbin
HOME=/var/log
0\t*\t*\t*\t*\t/usr/bin/newsyslog
30\t1\t*\t*\t*\t/bin/sh /etc/daily
`;

const lines = (list) => list.map((line) => `${line}\n`).join('');

function hostnameFile({ addresses, routes }) {
  const address = (prefix) => {
    const length = Number(prefix.split('/')[1]);
    return prefix.includes(':')
      ? `inet6 ${bare(prefix)} ${length}`
      : `inet ${bare(prefix)} ${maskOf(length)}`;
  };
  const route = ([network, router]) =>
    `!route -qn add ${network.includes(':') ? '-inet6 ' : ''}${network} ${router}`;
  return lines([...addresses.map(address), ...routes.map(route)]);
}

/** Path, content and mode. */
export function stockFiles(name, { ports, defaultRoutes }) {
  const passwd = ([user, id, home = '/var/empty', shell = '/sbin/nologin']) =>
    `${user}:x:${id}:${id}::${home}:${shell}`;
  const master = ([user, id, home = '/var/empty', shell = '/sbin/nologin']) =>
    `${user}:*:${id}:${id}::0:0::${home}:${shell}`;
  const group = ([user, id]) => (id === 0 ? 'wheel:x:0:root,admin' : `${user}:x:${id}:`);
  return [
    ['/etc/passwd', lines(USERS.map(passwd))],
    ['/etc/master.passwd', lines(USERS.map(master)), 0o600],
    ['/etc/shadow', lines(USERS.map(([user]) => `${user}:*:20000::::::`)), 0o600],
    ['/etc/group', lines([...USERS.map(group), 'tty:x:4:', 'bin:x:7:', `crontab:x:${CRONTAB}:`])],
    ['/etc/nsswitch.conf', 'passwd: files\ngroup: files\nshadow: files\nhosts: files dns\n'],
    [
      '/etc/pam.d/other',
      'auth required pam_unix.so\naccount required pam_permit.so\nsession required pam_permit.so\n',
    ],
    [
      '/etc/pam.d/su',
      'auth required pam_rootok.so\naccount required pam_permit.so\nsession required pam_permit.so\n',
    ],
    ['/etc/doas.conf', 'permit nopass admin\npermit nopass root\n', 0o600],
    ['/etc/installurl', 'https://mirror.example.com/pub/OpenBSD\n'],
    [
      '/etc/skel/.profile',
      'export PATH=$HOME/bin:/bin:/sbin:/usr/bin:/usr/sbin:/usr/local/bin:/usr/local/sbin\n',
    ],
    ['/etc/skel/.ssh/authorized_keys', '', 0o600],
    ['/var/cron/tabs/root', ROOT_CRONTAB, 0o600],
    ['/etc/myname', `${name}.example.com\n`],
    ['/etc/mygate', lines(defaultRoutes)],
    ['/etc/hosts', '127.0.0.1\tlocalhost\n::1\t\tlocalhost\n'],
    ['/etc/resolv.conf', 'nameserver 127.0.0.1\nlookup file bind\n'],
    ['/var/log/messages', ''],
    ['/var/log/daemon', '', 0o640],
    ['/var/log/authlog', '', 0o640],
    ['/var/log/secure', '', 0o600],
    ['/etc/profile', `PS1='${name}# '\n`],
    ...Object.entries(ports)
      .filter(([, { addresses }]) => addresses.length > 0)
      .map(([port, settings]) => [`/etc/hostname.${port}`, hostnameFile(settings), 0o640]),
  ];
}
