# shellcheck shell=ksh

# note_wildcards SERVER DOMAIN... says so if a made-up name resolves. The
# wildcard is not ours, so it does not fail the run.
note_wildcards() {
	server=$1
	shift
	for domain; do
		print -r -- "ocpgw-$RANDOM$RANDOM.$domain. A"
	done | xargs dig +noall +question +answer +tries=1 +time=1 "@$server" | awk '
		/^;ocpgw-/ { domain = $1; gsub(/^[^.]*\.|\.$/, "", domain) }
		$3 == "IN" && $4 == "A" && !told[domain]++ {
			printf "a wildcard makes every name under %s resolve to %s, ", domain, $5
			print "which breaks OpenShift: run \"ocpgw-provision verify\""
		}'
}
