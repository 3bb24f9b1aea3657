# shellcheck shell=ksh
case $(pfctl -sr) in
*'anchor "ocpgw"'*) ;;
*) echo 'the rules that pf has loaded do not call the anchor "ocpgw"'; exit 1 ;;
esac
[ -n "$(pfctl -a ocpgw -sr)" ] || { echo 'the pf anchor "ocpgw" is empty'; exit 1; }
