# shellcheck shell=ksh
# The rules go first: "-F all" would leave them without their tables for a moment.
pfctl -q -a ocpgw/hold -F rules
pfctl -q -a ocpgw/hold -F Tables
