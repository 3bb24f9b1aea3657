# shellcheck shell=ksh
# All that ocpgw-provision could change on a gateway, as text to compare. Run as root.

# Files that change by themselves are left out, and rcctl sorts rc.conf.local.
find /etc /var/unbound/etc /usr/local/bin ! -name random.seed ! -name resolv.conf ! -name rc.conf.local \
    \( -type f -o -type d \) -exec stat -f '%N %Lp %Su %Sg' {} + | sort
find /etc /var/unbound/etc /usr/local/bin ! -name random.seed ! -name resolv.conf ! -name rc.conf.local \
    -type f -exec sha256 {} + | sort
sort -u /etc/rc.conf.local 2>/dev/null
ls -d /var/db/ocpgw 2>/dev/null

ifconfig -A | awk '/^[a-z]/ { name = $1 } $1 ~ /^inet/ && !/autoconf|temporary/ { print name, $2 }' | sort
sysctl net.inet.ip.forwarding net.inet6.ip6.forwarding net.inet.carp.preempt
for anchor in '' $(pfctl -sA); do
	pfctl -a "$anchor" -sr | sed "s/__automatic_[0-9a-f_]*/automatic/g; s|^|pf $anchor: |"
done
for daemon in relayd unbound bgpd; do
	rcctl check $daemon 2>/dev/null
done
exit 0
