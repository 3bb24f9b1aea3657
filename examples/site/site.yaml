# Delete a role from this list, and the next apply undoes it.
roles: [gateway, wireguard, monitor]
