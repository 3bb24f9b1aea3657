# shellcheck shell=ksh

disable_hosts() {
	for id; do relayctl host disable "$id" >/dev/null; done
}

# Turns every parked host into a disabled one, which can be enabled by itself.
unpark() {
	# shellcheck disable=SC2046 # one word for each id
	disable_hosts $(pool_hosts | awk '$4 == "parked" { print $5 }')
	for id in $(relayctl show summary | awk '$2 == "table" && $3 ~ /^drain_/ && $NF == "disabled" { print $1 }'); do
		relayctl table enable "$id" >/dev/null
	done
}

# Whether each of these hosts has a verdict, and pf has those that are up.
settled() {
	pool_hosts | while read -r pool address _ state id; do
		case " $* " in *" $id "*) ;; *) continue ;; esac
		[ "$state" != unknown ] || exit 1
		[ "$state" = up ] || continue
		grep -q "^redirect \"$pool\"" /etc/ocpgw/relayd.conf || continue
		pfctl -a "relayd/$pool" -t "$pool" -T show 2>/dev/null | grep -qwF "$address" || exit 1
	done
}

# A host that misses the deadline is in service all the same, and joins its pools when it is up.
enable_hosts() {
	unpark
	for id; do relayctl host enable "$id" >/dev/null; done
	deadline=$((SECONDS + 45))
	until settled "$@" || [ "$SECONDS" -ge "$deadline" ]; do sleep 0.2; done
}
