# shellcheck shell=ksh disable=SC2016
# dhcpd.conf never names the installer. While a node is armed, dhcpd runs on a copy that does.
# Any ordinary start of dhcpd therefore offers it to nobody.

conf=/etc/dhcpd.conf
run=/var/run/ocpgw-boot
on_copy="/usr/sbin/dhcpd -c $run/dhcpd.conf.*"

# is_reserved MAC ADDRESS
is_reserved() {
	perl -0777 -ne 'BEGIN { ($mac, $address) = splice @ARGV, 1 }
	    $found = /hardware ethernet \Q$mac\E;\s*fixed-address \Q$address\E;/;
	    END { exit !$found }' $conf "$1" "$2"
}

# Copies a dhcpd.conf, and adds each "MAC ADDRESS SERVER LOADER" of $1 to that host.
with_offers() {
	perl -0777 -pe 'BEGIN { @offers = map [split], split /\n/, shift }
	    for my $offer (@offers) {
		my ($mac, $address, $server, $loader) = @$offer;
		s/hardware ethernet \Q$mac\E;\s*fixed-address \Q$address\E;\K/ filename "$loader"; next-server $server;/g;
	    }' "$1"
}

# Through rc.subr and under the name dhcpd, so that rcctl still checks, stops and restarts it.
start_on_copy() {
	ksh -c 'daemon=/usr/sbin/dhcpd
	    . /etc/rc.d/rc.subr
	    command="$daemon -c '$run'/dhcpd.conf $daemon_flags"
	    pexp=$(eval echo "$command")
	    rc_start() { rc_exec "$command"; }
	    rc_cmd start' dhcpd start
}

stop_dhcpd() {
	rcctl stop dhcpd
	# rcctl forgets the daemon on the copy when someone starts a second one.
	pkill -KILL -xf "$on_copy"
	rm -f $run/offered
} >/dev/null

# Whether the running dhcpd makes exactly the offers in $1.
is_offering() {
	if pgrep -qxf "$on_copy"; then
		[ -f $run/offered ] && [ "$(<$run/offered)" = "$1" ] && grep -qs $run /var/run/rc.d/dhcpd
	else
		[ -z "$1" ]
	fi
}

# Makes dhcpd offer the installer to the hosts in $1, and to no other.
offer() {
	is_offering "$1" && return
	if ! rcctl check dhcpd >/dev/null; then
		stop_dhcpd
		[ -z "$1" ] || { echo 'dhcpd is not running' >&2 && return 1; }
		return 0
	fi
	# If the owner is halfway through an edit, go on with the last file that worked.
	if dhcpd -n -c $conf; then
		[ -n "$1" ] || { stop_dhcpd; rcctl -f start dhcpd >/dev/null; return; }
		cp $conf $run/working.conf || return
	fi
	with_offers "$1" <$run/working.conf >$run/dhcpd.conf && dhcpd -n -c $run/dhcpd.conf || return
	stop_dhcpd
	start_on_copy >/dev/null || { rcctl -f start dhcpd >/dev/null; return 1; }
	echo "$1" >$run/offered
}
