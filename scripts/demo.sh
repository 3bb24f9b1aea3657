#!/bin/sh
# The demo, on the lab's operator host. A backend answers with its own name and the client's address.
set -eu

title() {
	printf '\n== %s\n' "$*"
}

show() {
	printf '$ %s\n' "$*"
	"$@" </dev/null
}

call_vips() {
	for client in lan-client routed-client; do
		show on $client curl -sSk --max-time 5 https://192.0.2.70:6443/
		show on $client curl -sS --max-time 5 http://192.0.2.75/
	done
}

roles() {
	for gateway in gw1 gw2; do
		show on $gateway ifconfig -A | grep -E '^[$]|carp:'
	done
}

title 'The inventory'
show cat inventory.yaml
title 'The plan'
show ocpgw-provision plan
title 'Apply it'
show ocpgw-provision apply --yes
title 'Resolve the names'
for name in api api-int console-openshift-console.apps ocp1; do
	show on lan-client dig +short @192.0.2.1 $name.ocp.example.com
done
show on lan-client dig +short @192.0.2.1 -x 192.0.2.71
title 'Call both VIPs'
call_vips

if [ "$1" = pair ]; then
	title 'Who is master'
	roles
	title 'Fail over, for maintenance'
	show ocpgw-provision failover --yes
	roles
	call_vips
	show ocpgw-provision failover --restore --yes
	title 'Pull the plug on the master'
	show lab kill gw1
	show sleep 4
	call_vips
	exit
fi

title 'Apply again: nothing changes'
show ocpgw-provision apply --yes 2>/dev/null
title 'Add a node'
echo '      - { name: worker1, address: 192.0.2.81, role: worker }' >>inventory.yaml
show ocpgw-provision plan
show ocpgw-provision apply --yes
show on lan-client dig +short @192.0.2.1 worker1.ocp.example.com
title 'Regret it'
show ocpgw-provision rollback --yes
show ocpgw-provision snapshots
