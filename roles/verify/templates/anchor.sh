# shellcheck shell=ksh
rules=$(pfctl -sr)
for anchor in ocpgw ocpgw-last; do
	case $rules in
	*"anchor \"$anchor\""*) ;;
	*) echo "the rules that pf has loaded do not call the anchor \"$anchor\""; exit 1 ;;
	esac
done
[ -n "$(pfctl -a ocpgw -sr)" ] || { echo 'the pf anchor "ocpgw" is empty'; exit 1; }
# It has no rule for an inventory that asks for neither a pool nor DNS.
if grep -q '^pass' /etc/ocpgw/pf-last.conf && [ -z "$(pfctl -a ocpgw-last -sr)" ]; then
	echo 'the pf anchor "ocpgw-last" is empty'
	exit 1
fi
