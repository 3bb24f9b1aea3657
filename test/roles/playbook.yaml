# The built-in playbook without the roles that need a survey of both gateways.
roles: [interfaces, pf, relayd, unbound, bgpd, verify]
