# shellcheck shell=ksh
# The rules go first: "-F all" would leave them without their tables for a moment.
pfctl -q -a ocpgw/hold -F rules
# This fails when the anchor has vanished with its last rule.
pfctl -q -a ocpgw/hold -F Tables 2>/dev/null || :
