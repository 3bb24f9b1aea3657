# shellcheck shell=ksh
# relayd looks for keypairs in /etc/ssl alone, and from 8.0 wants a relay's address
# to be configured. Neither holds before the change, so check a copy whose keypairs
# climb out of /etc/ssl into the stage, and whose relays listen on loopback.

# The staged version of a file, or the installed one if it does not change.
coming() {
	if [ -f "$STAGE$1" ]; then echo "$STAGE$1"; else echo "$1"; fi
}

copy=$(mktemp -d "$STAGE/relayd.XXXXXXXXXX")
ours=$(coming /etc/ocpgw/relayd.conf)
sed -n 's/^	tls keypair "\(.*\)"$/\1/p' "$ours" | while read -r name; do
	ln -sf "$(coming "/etc/ssl/$name.crt")" "$(coming "/etc/ssl/private/$name.key")" "$copy"
	ln -sf "$(coming "/etc/ssl/$name.ca.pem")" "$copy"
done
awk -v copy="$copy" '
	$2 == "keypair" { sub(/"/, "\"../../.." copy "/") }
	$2 == "ca" { sub(/".*\//, "\"" copy "/") }
	$1 == "listen" && $NF == "tls" { $3 = "127.0.0.1"; $5 = 60000 + ++relays }
	{ print }
' "$ours" >"$copy/ours.conf"
sed "s|^include \".*/etc/ocpgw/relayd.conf\"|include \"$copy/ours.conf\"|" "$1" >"$copy/relayd.conf"
relayd -n -f "$copy/relayd.conf"
