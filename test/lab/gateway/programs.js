// Everything on a gateway's PATH: a part of OpenBSD's base, and nothing else.
import { existsSync, realpathSync } from 'node:fs';

const words = (text) => text.trim().split(/\s+/);

const BASE = {
  '/bin': `cat chgrp chmod cp date dd df echo expr hostname kill ksh ln ls mkdir mv ps pwd rm rmdir sh
    sha1 sha256 sleep sync tar test [`,
  '/sbin': 'chown ifconfig init mount nologin pfctl ping ping6 reboot route sysctl unwind',
  '/usr/bin': `awk b64decode b64encode basename cksum cmp comm crontab cut diff dig dirname doas du egrep env false
    fgrep find fold getent grep groups gunzip gzip head hexdump host id install join logger mkfifo mktemp nc
    netstat nice nohup od openssl paste perl pgrep pkill printf readlink realpath sed seq sort split ssh
    ssh-keygen stat stty su tail tee timeout touch tr true tty uname uniq uptime wc which whoami xargs yes`,
  '/usr/sbin': `arp bgpctl bgpd dhcpd ndp ntpctl ntpd rcctl relayctl relayd sshd unbound unbound-anchor unbound-checkconf
    unbound-control httpd tftpd groupadd groupdel pkg_add pkg_delete pkg_info pwd_mkdb useradd userdel usermod`,
};

const STRICT = `cat chgrp chmod chown cmp cp cut df du env grep egrep fgrep head id ln ls mkdir mv readlink
  realpath rm rmdir sed sort tail tee timeout touch tr uniq wc xargs`;
const KERNEL = 'arp ifconfig ndp netstat reboot route sysctl uname';

const STAND_INS = {
  ...Object.fromEntries(words(STRICT).map((name) => [name, 'gateway/bin/strict'])),
  ...Object.fromEntries(words(KERNEL).map((name) => [name, 'gateway/bin/kernel-call'])),
  ...Object.fromEntries(
    words('groupadd groupdel useradd userdel usermod').map((name) => [name, 'accounts/user']),
  ),
  ...Object.fromEntries(words('pkg_add pkg_delete pkg_info').map((name) => [name, 'packages/pkg'])),
  crontab: 'accounts/crontab',
  pwd_mkdb: 'accounts/pwd_mkdb',
  pkill: 'gateway/bin/pgrep',
  sha1: 'gateway/bin/sha256',
  ping6: 'gateway/bin/ping',
  dhcpd: 'dhcpd/dhcpd',
  pfctl: 'pf/bin/pfctl',
  relayd: 'relayd/bin/relayd',
  relayctl: 'relayd/bin/relayctl',
};

// The disks are memory, so sync has nothing to do. The shells are static, as OpenBSD's are, and so start sooner.
const DEBIAN = {
  sh: 'mksh-static',
  ksh: 'mksh-static',
  awk: 'original-awk',
  nc: 'nc.openbsd',
  init: 'sleep',
  sync: 'true',
};

function source(name) {
  if (STAND_INS[name]) return `/lab/${STAND_INS[name]}`;
  if (existsSync(new URL(`bin/${name}`, import.meta.url))) return `/lab/gateway/bin/${name}`;
  const real = ['/usr/bin', '/usr/sbin']
    .map((folder) => `${folder}/${DEBIAN[name] ?? name}`)
    .find(existsSync);
  return real && `/lab-node${realpathSync(real)}`;
}

/** By name: where a program is on the gateway, and what it links to. What Debian lacks is left out. */
export const programs = () =>
  Object.fromEntries(
    Object.entries(BASE)
      .flatMap(([folder, names]) =>
        words(names).map((name) => [name, { path: `${folder}/${name}`, target: source(name) }]),
      )
      .filter(([, { target }]) => target),
  );
