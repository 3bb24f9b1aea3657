# shellcheck shell=ksh

# How far relayd is with our redirects and relays:
#   silent    it does not answer
#   checking  one is not listed yet, or a host in service has no verdict
#   checked   one has a healthy host, and no rule in pf
#   ready
progress() {
	relayctl show summary 2>/dev/null | awk '
		NR == FNR && /^table </ { table = substr($2, 2, length($2) - 2) }
		NR == FNR && / # drained;/ { drained[table, $1] }
		NR == FNR { if (/^(redirect|relay) "/) { gsub(/"/, ""); ours[$2]; missing++ }; next }
		{ answered = 1 }
		$2 == "redirect" || $2 == "relay" || $2 == "router" { mine = $3 in ours; missing -= mine; down = $NF == "down" }
		mine && $2 == "table" && $4 == "active" && down { unloaded++ }
		$2 == "table" { table = $3; sub(/:[0-9]+$/, "", table) }
		mine && $2 == "host" && $NF == "unknown" && !((table, $3) in drained) { unknown++ }
		END { print !answered ? "silent" : missing || unknown ? "checking" : unloaded ? "checked" : "ready" }
	' /etc/ocpgw/relayd.conf -
}

# relayd loads its rules only when the second round of checks begins. One poll
# brings that forward; a second could put a silent host back into its pool.
await_relayd() {
	[ -f /etc/ocpgw/relayd.conf ] || return 0
	deadline=$((SECONDS + 30))
	polled=false
	while [ "$SECONDS" -lt "$deadline" ]; do
		case $(progress) in
		ready) return 0 ;;
		silent) rcctl check relayd >/dev/null || break ;;
		checked) $polled || { relayctl poll >/dev/null; polled=true; continue; } ;;
		esac
		sleep 0.02
	done
	echo "relayd did not load its redirects; /var/log/daemon says why" >&2
	return 1
}
