# shellcheck shell=ksh

# verify_records SERVER... reads "NAME TYPE VALUE" lines, and asks for all of
# them, 500 to a dig. The name of a PTR is the address. The servers are addresses
# of one unbound, so each after the first is asked only for the first ten. The
# value of an SRV record is its target, and that of a TXT record is "TXT".
verify_records() {
	records=$(cat)
	for server; do
		queries=$(print -r -- "$records" | awk '{ print ($2 == "PTR" ? "-x " $1 : $1 " " $2) }')
		# Without this, a dead server would be waited for once for each name.
		dig +tries=1 +time=1 "@$server" localhost. >/dev/null || { echo "unbound does not answer on $server"; return 1; }
		{
			print -r -- "$queries" | xargs -L 500 dig +noall +answer "@$server"
			print -r -- "$records"
		} | awk -v server="$server" '
			$3 == "IN" { got[$4 == "PTR" ? "" : tolower($1), $4 == "TXT" ? $4 : $NF]; next }
			NF == 3 && !(($2 == "PTR" ? "" : $1, $3) in got) { print "unbound on " server " does not answer " $0; failed = 1 }
			END { exit failed }' || return 1
		records=$(print -r -- "$records" | sed 10q)
	done
}
