# shellcheck shell=ksh

# note_wildcards SERVER DOMAIN... says so if a made-up name resolves. The
# wildcard is not ours, so it does not fail the run.
note_wildcards() {
	server=$1
	shift
	for domain; do
		address=$(dig +short +tries=1 +time=1 "@$server" "ocpgw-$RANDOM$RANDOM.$domain." A | grep '^[0-9.]*$' | sed 1q)
		[ -z "$address" ] ||
			echo "a wildcard makes every name under $domain resolve to $address, which breaks OpenShift: run \"ocpgw-provision verify\""
	done
}
