#!/bin/sh
# shellcheck shell=ksh
# cut.sh SESSION SECONDS NODE RULES: keep RULES loaded until the time is up, the
# process SESSION is gone, or the mark is emptied. One process loads and lifts
# them, so they are never there without it. A reboot clears both rules and mark.

mark=/var/run/ocpgw.drill
deadline=$((SECONDS + $2))

(set -C && print -r -- "$$ $3" >$mark) || exit 1
trap 'pfctl -q -a ocpgw/drill -F rules; rm -f $mark; logger -t ocpgw "the drill is over"' EXIT
trap 'exit 1' INT TERM

logger -t ocpgw "a drill cuts $3 off for up to $2 s"
print -r -- "$4" | pfctl -a ocpgw/drill -f - || exit 1
while [ $SECONDS -lt $deadline ] && [ -s $mark ] && kill -0 "$1"; do
	sleep 0.2
done
exit 0
