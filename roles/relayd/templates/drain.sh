# shellcheck shell=ksh
# A drained member is out in one of two ways. If relayd was running when it was
# drained, it is disabled. If relayd has started since, its parent is in a
# disabled table, where nothing is checked and relayctl lists no host.

# Prints each of our hosts as "POOL ADDRESS drained|serving STATE ID". ID is that of
# the host that is checked for it, and STATE is "parked" if that is in a disabled table.
pool_hosts() {
	[ -f /etc/ocpgw/relayd.conf ] || return 0
	relayctl show summary 2>/dev/null | awk '
		NR == FNR {
			if (/^table </) { gsub(/[<>]/, ""); table = $2 }
			else if (/^\t.* retry /) wanted[table " " $1] = / # drained;/ ? "drained" : "serving"
			next
		}
		$2 == "table" { table = $3; sub(/:[0-9]+$/, "", table) }
		$2 == "host" { listed[$1] }
		$2 == "host" && table !~ /^drain_/ && (table " " $3) in wanted {
			host[++count] = table " " $3
			state[count] = $NF
			id[count] = $4 == "parent" ? $5 : $1
			later[count] = id[count] > $1
		}
		END {
			for (i = 1; i <= count; i++)
				print host[i], wanted[host[i]], (later[i] && !(id[i] in listed) ? "parked" : state[i]), id[i]
		}
	' /etc/ocpgw/relayd.conf -
}

# Prints "disable ID" or "enable ID" for each host that does not follow its mark. Hosts go by id: an address would
# also match the owner's tables. A host that was disabled by hand stays so, unless its address is an argument.
moves() {
	pool_hosts | awk -v returning=" $* " '
		{ move = "" }
		$3 == "drained" && $4 != "disabled" && $4 != "parked" { move = "disable" }
		$3 == "serving" && ($4 == "parked" || $4 == "disabled" && index(returning, " " $2 " ")) { move = "enable" }
		move && !seen[move, $5]++ { print move, $5 }'
}
