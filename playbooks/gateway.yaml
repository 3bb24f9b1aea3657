# What is done to a gateway, in order. Removal runs the other way.
# An address exists before a daemon binds it, pf is ready before relayd, and a pair takes its VIPs last.
roles: [interfaces, pf, carp, relayd, unbound, bgpd, ntpd, dhcpd, netboot, tftpd, httpd, verify]
