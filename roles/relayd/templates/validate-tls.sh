# shellcheck shell=ksh
# relayd looks for keypairs in /etc/ssl alone, and from 8.0 wants a relay's address
# to be configured. Neither holds before the change, so check a copy whose keypairs
# climb out of /etc/ssl into the stage, and whose relays listen on loopback.
copy=$(mktemp -d "$STAGE/relayd.XXXXXXXXXX")
ours=$STAGE/etc/ocpgw/relayd.conf
for file in "$STAGE"/etc/ssl/ocpgw-*.crt "$STAGE"/etc/ssl/private/ocpgw-*.key; do
	[ ! -f "$file" ] || cp "$file" "$copy"
done
awk -v copy="$copy" '
	$2 == "keypair" { sub(/"/, "\"../../.." copy "/") }
	/^[a-z]/ { block = $1 }
	block == "relay" && $1 == "listen" { $3 = "127.0.0.1"; $5 = 60000 + ++relays }
	{ print }
' "$ours" >"$copy/ours.conf"
sed "s|\"$ours\"|\"$copy/ours.conf\"|" "$1" >"$copy/relayd.conf"
relayd -n -f "$copy/relayd.conf"
