#!/bin/sh
# Written by ocpgw-provision; edits are overwritten.
#
# Notes which of our pools have had a healthy member. relayd forgets that when it
# restarts, and "status" must tell a dead cluster from one that is not installed yet.
record=/var/db/ocpgw/served
[ -d "${record%/*}" ] && [ -f /etc/ocpgw/relayd.conf ] || exit 0
before=$(cat $record 2>/dev/null)
after=$({ printf '%s\n' "$before"; relayctl show summary 2>/dev/null; } | awk '
	NR == FNR { if (/^(redirect|relay) "|^table <.*-front(80|443)>/) { gsub(/["<>]/, ""); pools[++count] = $2 }; next }
	NF == 1 { served[$1] }
	$2 == "redirect" || $2 == "relay" || $2 == "router" { name = $3; shared = name ~ /^front_/ }
	$2 == "table" && shared { name = $3; sub(/:[0-9]+$/, "", name) }
	$2 == "host" && ($NF == "up" || $(NF - 1) ~ /^[0-9.]*[1-9][0-9.]*%$/) { served[name] }
	END { print "version 1"; for (i = 1; i <= count; i++) if (pools[i] in served && pools[i] !~ /^front_/) print pools[i] }
' /etc/ocpgw/relayd.conf -)
[ "$after" != "${before:-version 1}" ] || exit 0
# On a full disk the old record stays.
{ printf '%s\n' "$after" >$record.$$ && mv $record.$$ $record; } 2>/dev/null || rm -f $record.$$
