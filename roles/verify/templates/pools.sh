# shellcheck shell=ksh

# passes HOST TYPE PORT [PATH METHOD STATUS]: the check of a pool, made without relayd.
passes() {
	case $1 in *:*) peer="[$1]:$3" ping=ping6 ;; *) peer="$1:$3" ping=ping ;; esac
	case $2 in
	icmp) $ping -c 1 -w 1 "$1" ;;
	tcp) nc -z -w 1 "$1" "$3" ;;
	tls) timeout 1 openssl s_client -connect "$peer" </dev/null ;;
	https) request "$@" | timeout 1 openssl s_client -quiet -connect "$peer" | grep "^HTTP/1.. $6" ;;
	*) request "$@" | nc -w 1 "$1" "$3" | grep "^HTTP/1.. $6" ;;
	esac >/dev/null 2>&1
}

request() {
	printf '%s %s HTTP/1.0\r\n\r\n' "$5" "$4"
}

# Sets the pools on standard input against relayd and pf. Prints "fault TEXT",
# "down POOL HOST CHECK..." for each member of an empty pool, and last "note TEXT".
survey() {
	{ cat; relayctl show summary; pfctl -a 'relayd/*' -sr; } 2>/dev/null | awk '
		$1 == "pool" { name = pools[++count] = $2; $1 = $2 = ""; check[name] = $0; next }
		$2 == "redirect" || $2 == "relay" || $2 == "router" { name = $3; kind[name] = $2; shared = name ~ /^front_/ }
		$2 == "table" && shared { name = $3; sub(/:[0-9]+$/, "", name); kind[name] = "relay" }
		$2 == "host" && $NF == "up" { up[name] }
		$2 == "host" && $NF == "down" && check[name] ~ /[a-z]/ { down[name] = down[name] "down " name " " $3 check[name] "\n" }
		$1 == "anchor" { gsub(/"/, ""); anchor = $2 }
		/ rdr-to / { loaded[anchor] }
		END {
			for (i = 1; i <= count; i++) {
				name = pools[i]
				if (!(name in kind)) print "fault relayd does not serve " name
				else if (!(name in up)) { printf "%s", down[name]; empty = empty (empties++ ? ", " : "") name }
				else if (kind[name] == "redirect" && !(name in loaded)) print "fault pf has no rule for " name
			}
			if (empties == count) print "note waiting for the cluster: no backend answers yet"
			else if (empties) print "note no backend answers yet for " empty
		}'
}

# Copies a survey, less the members that accept no connection and so cannot pass
# their checks. Thousands of silent hosts take one second in all. A process for
# each would take minutes.
listening() (
	ulimit -n 1024 2>/dev/null || :
	# shellcheck disable=SC2016 # the variables are perl's
	perl -MSocket=:all -MFcntl -MErrno=ECONNRESET -e '
		my $AT_ONCE = 1000;
		my @members;
		while (<STDIN>) {
			my ($what, undef, $host, $type, $port) = split;
			if ($what eq "down" && $type ne "icmp") { push @members, [$_, $host, $port] } else { print }
		}
		my $turns = int((@members + $AT_ONCE - 1) / $AT_ONCE);
		while (my @turn = splice @members, 0, $AT_ONCE) {
			my @calls;
			for (@turn) {
				my ($line, $host, $port) = @$_;
				my (undef, $peer) = getaddrinfo($host, $port, { flags => AI_NUMERICHOST, socktype => SOCK_STREAM });
				my $socket;
				# A member that cannot be tried here still gets its check.
				unless ($peer && socket($socket, $peer->{family}, SOCK_STREAM, 0)) { print $line; next }
				fcntl($socket, F_SETFL, O_NONBLOCK);
				connect($socket, $peer->{addr});
				push @calls, [$line, $socket];
			}
			select(undef, undef, undef, 1 / $turns);
			for (@calls) {
				my ($line, $socket) = @$_;
				my $reset = unpack("i", getsockopt($socket, SOL_SOCKET, SO_ERROR)) == ECONNRESET;
				print $line if $reset || getpeername($socket);
			}
		}'
)

# An empty pool is a fault only if a member is healthy after all. They are tried
# side by side, for ten seconds at most.
faults() {
	deadline=$((SECONDS + 10))
	started=0
	while read -r what rest; do
		[ "$what" != fault ] || print -r -- "$rest"
		if [ "$what" != down ] || [ "$SECONDS" -ge "$deadline" ]; then continue; fi
		# shellcheck disable=SC2086 # one word for each field
		set -- $rest
		pool=$1
		shift
		{ ! passes "$@" || echo "relayd has no member for $pool, although $1 passes its check"; } &
		[ $((started += 1)) -lt 32 ] || { wait; started=0; }
	done
	wait
}

verify_pools() {
	set -f
	report=$(survey)
	if [ "$(print -r -- "$report" | grep -c '^down ')" -gt 32 ]; then
		report=$(print -r -- "$report" | listening)
	fi
	found=$(print -r -- "$report" | faults)
	[ -z "$found" ] || { print -r -- "$found"; return 1; }
	case $report in *'note '*) print -r -- "$report" | sed -n 's/^note //p' ;; esac
}
