# shellcheck shell=ksh

# The members of redirect $1 that get connections now. After a restart that was
# cut short, only the hold still knows them.
serving() {
	hosts=$(pfctl -a "relayd/$1" -t "$1" -T show 2>/dev/null) || :
	[ -z "$hosts" ] || return 0
	: "${held=$(pfctl -a ocpgw/hold -sT 2>/dev/null)}"
	[ -z "$held" ] || hosts=$(pfctl -a ocpgw/hold -t "hold_$1" -T show 2>/dev/null) || :
}

# Copies the rules, with each table narrowed to the members that are serving.
# A table that is left empty goes, and so do the rules that follow it.
narrow() {
	staying=
	while read -r line; do
		case $line in
		'table <hold_'*)
			name=${line#'table <hold_'}
			name=${name%%'>'*}
			serving "$name"
			staying=
			for host in $hosts; do
				case $line in *" $host "*) staying="$staying $host" ;; esac
			done
			line="table <hold_$name> {$staying }"
			;;
		esac
		[ -z "$staying" ] || print -r -- "$line"
	done
}

# Loads the rules on standard input, unless our pools are being removed.
hold() {
	[ -f /etc/ocpgw/relayd.conf ] || return 0
	rules=$(narrow)
	[ -z "$rules" ] || print -r -- "$rules" | pfctl -a ocpgw/hold -f -
}
